#include "server/coordinator/run_view.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "common/spec/revisions.h"
#include "common/time.h"
#include "server/coordinator/fleet.h"
#include "server/coordinator/restore.h"
#include "server/coordinator/run_change.h"
#include "server/coordinator/sharing.h"
#include "server/policy/placement.h"
#include "server/policy/scheduling.h"
#include "server/policy/waiting.h"
#include "server/store/attempts.h"
#include "server/store/checkpoints.h"
#include "server/store/demands.h"
#include "server/store/evaluations.h"
#include "server/store/members.h"
#include "server/store/submissions.h"

namespace runctl::server {
namespace {

policy::Situation Observe(Coordinator& coordinator, store::Db& db, const store::RunRow& run,
                          const v1::RunSpec& spec) {
  policy::Situation situation = {
      .state = run.state,
      .kind = run.kind,
      .workers = coordinator.liveness().CountNodes(Role::kWorker),
      .evaluators = coordinator.liveness().CountNodes(Role::kEvaluator),
      .storage_error = std::string(coordinator.store().WriteHealth().message()),
      .retry_in = run.not_before - coordinator.Now(),
      .awaits_exit = run.IsConcluding(),
      .awaits_stop_file = run.awaiting == store::Awaiting::kStopFile,
      .awaits_predictions = store::CountOpenTasks(db, run.key, store::kAtEnd) +
                                store::CountOpenTasks(db, run.key, store::kAtInterval) >
                            0};
  situation.awaits_verification = run.awaiting == store::Awaiting::kVerification;
  situation.disk_full = run.disk_full_since.has_value();
  situation.suspect = policy::IsSuspect(run.losses);
  situation.may_take_up = AwaitsChoice(db, run);
  situation.holder = FindHolder(coordinator, db, run.key);
  situation.has_fitting_evaluator =
      std::ranges::any_of(coordinator.liveness().Nodes(Role::kEvaluator),
                          [&](const v1::Node& node) { return MayEvaluate(db, node, run.key); });
  if (run.state == v1::RUN_STATE_QUEUED && run.kind != RunKind::kWatched) {
    const policy::Demand demand = store::LoadDemand(db, run.key);
    situation.unmet_demand = UnmetDemand(coordinator, db, demand);
    situation.sweep_halted = demand.sweep != 0 && store::IsHalted(db, demand.sweep);
    situation.sweep_is_full = demand.sweep != 0 && store::IsFull(db, demand.sweep);
  }
  if (run.state != v1::RUN_STATE_RUNNING) return situation;

  const Liveness::Health health = coordinator.liveness().Check(
      {.role = Role::kWorker, .subject = run.key, .number = run.attempt});
  const auto attempt = store::FindAttempt(db, run.key, run.attempt);
  situation.at_lag_bound = AtLagBound(db, run, spec);
  situation.has_stepped = attempt && run.step > attempt->start_step;
  if (IsOverdue(coordinator, health)) situation.silent_for = health.silent_for;
  situation.since_last_step = health.without_progress;
  situation.trainer_note = health.note;
  situation.connected = attempt && attempt->pid != 0;
  situation.listens = attempt && attempt->listens;
  situation.asked_to_leave = run.request != store::UserRequest::kNone;
  situation.restarts_on_stall = spec.has_stall_timeout() && !run.foreground;
  return situation;
}

void AddProgress(Coordinator& coordinator, store::Db& db, const store::RunRow& run,
                 const v1::RunSpec& spec, v1::Run& view) {
  view.set_step(run.step);
  if (run.total_steps) view.set_total_steps(*run.total_steps);
  if (run.loss) view.set_loss(*run.loss);
  if (run.steps_per_second) view.set_steps_per_second(*run.steps_per_second);
  view.set_trained_seconds(run.trained_seconds);
  if (const double wall = WallSeconds(run, coordinator.Now()); run.trained_seconds > 0 && wall > 0)
    view.set_goodput(std::min(run.kept_seconds / wall, 1.0));
  if (spec.early_stopping().has_patience()) {
    view.set_patience_left(std::max(0, spec.early_stopping().patience() - run.misses));
  }
  if (policy::HasEnded(run.state)) return;

  const std::vector<int64_t> pending = store::EvaluationStepsAfter(db, run.key, run.decided_step);
  view.set_evaluation_lag(static_cast<int>(pending.size()));
  policy::Situation situation = Observe(coordinator, db, run, spec);
  if (!pending.empty()) situation.first_pending = pending.front();
  if (const auto waiting_for = policy::WaitingFor(situation)) view.set_waiting_for(*waiting_for);
}

void AddResults(const Artifacts& artifacts, store::Db& db, const store::RunRow& run,
                v1::Run& view) {
  if (const auto best = store::FindCheckpoint(db, run.key, run.best_step.value_or(-1))) {
    view.mutable_best()->set_path(artifacts.Locate(run.id, *best).path());
  }
  if (run.best_step && (view.has_best() || IsScript(run.kind))) {
    view.mutable_best()->set_step(*run.best_step);
    if (run.best_value) view.mutable_best()->set_value(*run.best_value);
  }
  if (!run.ending_decided || !run.ending_step) return;
  view.set_stop_step(*run.ending_step);
  if (run.ending_reason != v1::STOP_REASON_UNSPECIFIED) view.set_stop_reason(run.ending_reason);
  if (!run.ending_error.empty()) view.set_error(run.ending_error);
  if (const auto test = store::FindTest(db, run.key)) {
    *view.mutable_test() = store::Decode<v1::Scores>(db, test->scores).metrics();
  }
}

// Gives the sweep's keys the values that the run's best, or else its latest step, was trained with.
void CreditRevisions(const Revisions& revisions, const store::RunRow& run, v1::Run::Sweep& sweep) {
  if (revisions.size() == 1 && run.resume_request.empty()) return;
  const v1::RunSpec& spec = SpecOfBest(revisions, run);
  for (auto& [key, value] : *sweep.mutable_settings()) {
    if (std::optional<v1::Value> revised = RevisedValue(spec, key, value))
      (*sweep.mutable_first_settings())[key] = std::exchange(value, *std::move(revised));
  }
}

std::string WorkspaceFolder(const Artifacts& artifacts, const store::RunRow& run,
                            const v1::RunSpec& spec) {
  return spec.code().snapshot() ? artifacts.Workspace(run.id) : spec.code().root();
}

}  // namespace

v1::Run ViewRun(Coordinator& coordinator, store::Db& db, const store::RunRow& run) {
  const Revisions revisions = store::LoadRevisions(db, run.key);
  const v1::RunSpec& spec = LatestSpec(revisions);
  v1::Run view;
  view.set_id(run.id);
  view.set_name(run.name);
  view.set_experiment(run.experiment);
  *view.mutable_tags() = spec.tags();
  view.set_state(run.state);
  view.set_attempt(run.attempt);
  view.set_restarts(run.restarts);
  view.set_metric(spec.evaluation().metric());
  *view.mutable_submitted_at() = ToProto(run.submitted_at);
  if (run.ended_at) *view.mutable_ended_at() = ToProto(*run.ended_at);
  *view.mutable_submission() = store::LoadSubmission(db, run.key);
  *view.mutable_params() = ParamsOf(db, run, spec);
  if (run.resume != v1::RESUME_CHECK_UNSPECIFIED)
    view.set_resume(std::max(run.resume, run.earlier_resumes));
  if (HasCommands(spec)) view.set_workspace(WorkspaceFolder(coordinator.artifacts(), run, spec));
  if (spec.has_predictions()) view.set_predictions(coordinator.artifacts().Predictions(run.id));
  if (const auto member = store::FindMembership(db, run.key)) {
    *view.mutable_sweep() = member->view;
    CreditRevisions(revisions, run, *view.mutable_sweep());
    view.mutable_sweep()->set_id(member->sweep);
    view.mutable_sweep()->set_halted(store::IsHalted(db, member->sweep));
  }
  AddProgress(coordinator, db, run, spec, view);
  AddResults(coordinator.artifacts(), db, run, view);
  return view;
}

v1::Workspace ViewWorkspace(const Artifacts& artifacts, store::Db& db, const store::RunRow& run,
                            const v1::RunSpec& spec) {
  v1::Workspace workspace;
  workspace.set_folder(WorkspaceFolder(artifacts, run, spec));
  *workspace.mutable_environment() = store::LoadSubmission(db, run.key).environment();
  workspace.set_code_version(store::CodeVersion(db, run.key));
  return workspace;
}

ParamMap ParamsOf(store::Db& db, const store::RunRow& run, const v1::RunSpec& spec) {
  ParamMap params;
  if (IsScript(run.kind)) params = store::LoadScriptParams(db, run.key).entries();
  MergeParams(spec.params(), params);
  return params;
}

bool AtLagBound(store::Db& db, const store::RunRow& run, const v1::RunSpec& spec) {
  return run.kind != RunKind::kWatched &&
         std::cmp_greater(store::EvaluationStepsAfter(db, run.key, run.decided_step).size(),
                          LagBound(spec));
}

const v1::RunSpec& SpecOfBest(const Revisions& revisions, const store::RunRow& run) {
  if (!run.best_value) return LatestSpec(revisions);
  return SpecAt(revisions, std::max<int64_t>(run.best_step.value_or(0) - 1, 0));
}

bool HasStalled(store::Db& db, const store::RunRow& run, const Liveness::Health& health,
                absl::Duration least) {
  const absl::Duration longest =
      std::max(health.longest_without_signs, absl::Seconds(run.longest_silence));
  return run.state == v1::RUN_STATE_RUNNING &&
         policy::IsUnusualSilence(health.without_signs, longest, least) &&
         run.step >
             store::FindAttempt(db, run.key, run.attempt).value_or(store::AttemptRow()).start_step;
}

bool IsOverdue(const Coordinator& coordinator, const Liveness::Health& health) {
  return health.silent_for > coordinator.lease() / 2;
}

}  // namespace runctl::server
