#include "server/coordinator/training.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/text.h"
#include "common/time.h"
#include "server/coordinator/exits.h"
#include "server/coordinator/run_change.h"
#include "server/coordinator/run_view.h"
#include "server/coordinator/watches.h"
#include "server/store/attempts.h"
#include "server/store/checkpoints.h"
#include "server/store/evaluations.h"
#include "server/store/events.h"

namespace runctl::server {
namespace {

bool IsLive(const store::RunRow& run, const v1::AttemptId& attempt) {
  return run.state == v1::RUN_STATE_RUNNING && run.attempt == attempt.number();
}

v1::TrainResponse::Command CommandFor(const store::RunRow& run) {
  if (run.request == store::UserRequest::kPause) return v1::TrainResponse::COMMAND_PAUSE;
  const bool stop = run.request == store::UserRequest::kStop && run.step >= run.replay_until;
  return stop ? v1::TrainResponse::COMMAND_STOP : v1::TrainResponse::COMMAND_CONTINUE;
}

v1::TrainResponse LiveDirective(store::Db& db, const store::RunRow& run) {
  v1::TrainResponse response;
  response.set_acknowledged(
      store::FindAttempt(db, run.key, run.attempt).value_or(store::AttemptRow()).sequence);
  response.set_decided_step(run.decided_step);
  response.set_command(CommandFor(run));
  for (const int64_t cut : store::ListCuts(db, run.key)) response.add_cuts(cut);
  return response;
}

void AddEvaluations(store::Db& db, const store::RunRow& run, v1::Assignment& assignment) {
  const std::vector<int64_t> steps = store::EvaluationStepsAfter(db, run.key, -1);
  assignment.set_evaluations(std::ssize(steps));
  if (!steps.empty()) assignment.set_last_evaluation_step(steps.back());
  assignment.mutable_pending_steps()->Add(std::ranges::upper_bound(steps, run.decided_step),
                                          steps.end());
  if (run.kind != RunKind::kWatched) return;
  assignment.mutable_known_steps()->Add(steps.begin(), steps.end());
  for (const int64_t step : store::EventSteps(db, run.key, kSkippedEvent))
    assignment.add_known_steps(step);
}

}  // namespace

absl::StatusOr<store::RunRow> RunOfLiveAttempt(store::Db& db, const v1::AttemptId& attempt) {
  const std::optional<store::RunRow> run = store::RunById(db, attempt.run_id());
  if (!run) return absl::AbortedError(absl::StrCat("there is no run ", Quote(attempt.run_id())));
  if (IsLive(*run, attempt)) return *run;
  const auto row = store::FindAttempt(db, run->key, attempt.number());
  return absl::AbortedError(absl::StrCat("attempt ", attempt.number(), " is over: ",
                                         row ? row->outcome : "the server has no record of it"));
}

absl::StatusOr<LeaseId> RenewLease(Coordinator& coordinator, const v1::AttemptId& attempt) {
  LeaseId lease = {.role = Role::kWorker, .number = attempt.number()};
  ABSL_RETURN_IF_ERROR(coordinator.store().Read([&](store::Db& db) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const store::RunRow run, RunOfLiveAttempt(db, attempt));
    lease.subject = run.key;
    return absl::OkStatus();
  }));
  coordinator.liveness().Renew(lease);
  return lease;
}

v1::AcquireRunResponse DescribeLease(const Coordinator& coordinator, const store::RunRow& run) {
  v1::AcquireRunResponse lease;
  lease.mutable_attempt()->set_run_id(run.id);
  lease.mutable_attempt()->set_number(run.attempt);
  lease.set_log_path(coordinator.artifacts().Log(run.id, run.attempt));
  lease.set_shared_dir(coordinator.artifacts().Runs());
  *lease.mutable_renew_every() = ToProto(coordinator.renew_every());
  lease.set_command(run.kind == RunKind::kCommand);
  return lease;
}

absl::StatusOr<v1::AcquireRunResponse> TakeQueuedRun(Coordinator& coordinator, const v1::Node& node,
                                                     const std::string& request_id, Role role) {
  ABSL_RETURN_IF_ERROR(CheckCaller(node, request_id));
  coordinator.liveness().SeeNode(role, node);
  v1::AcquireRunResponse response;
  absl::Status status = coordinator.ChangeRun(
      [&](store::Db& db) -> absl::StatusOr<store::RunRow> {
        const auto repeated = store::LiveAttemptByRequest(db, request_id);
        const auto run = repeated ? store::RunByKey(db, repeated->run)
                                  : store::NextQueuedRun(db, coordinator.Now(),
                                                         /*watched=*/role == Role::kEvaluator);
        if (!run) return absl::NotFoundError("no run is ready");
        return *run;
      },
      [&](RunChange& change) {
        if (change.run().state == v1::RUN_STATE_QUEUED)
          change.BeginAttempt(node, request_id, /*foreground=*/false);
        response = DescribeLease(coordinator, change.run());
        return absl::OkStatus();
      });
  if (!status.ok() && !absl::IsNotFound(status)) return status;
  return response;
}

absl::StatusOr<v1::AcquireRunResponse> AcquireRun(Coordinator& coordinator,
                                                  const v1::AcquireRunRequest& request) {
  return TakeQueuedRun(coordinator, request.node(), request.request_id(), Role::kWorker);
}

absl::StatusOr<v1::RenewAttemptResponse> RenewAttempt(Coordinator& coordinator,
                                                      const v1::RenewAttemptRequest& request) {
  ABSL_RETURN_IF_ERROR(CheckCaller(request.node()));
  v1::RenewAttemptResponse response;
  *response.mutable_renew_every() = ToProto(coordinator.renew_every());
  bool foreground = false;
  absl::Status status = coordinator.store().Read([&](store::Db& db) -> absl::Status {
    const store::RunRow run =
        store::RunById(db, request.attempt().run_id()).value_or(store::RunRow());
    foreground = run.foreground && run.attempt == request.attempt().number();
    if (run.awaiting == store::Awaiting::kExit && run.attempt == request.attempt().number())
      return absl::OkStatus();
    ABSL_RETURN_IF_ERROR(RunOfLiveAttempt(db, request.attempt()).status());
    const LeaseId lease = {.role = Role::kWorker, .subject = run.key, .number = run.attempt};
    coordinator.liveness().Renew(lease);
    if (run.kind != RunKind::kCommand) return absl::OkStatus();

    const auto attempt = store::FindAttempt(db, run.key, run.attempt).value_or(store::AttemptRow());
    if (attempt.listens) {
      response.set_trainer_pid(attempt.pid);
      return absl::OkStatus();
    }
    if (request.printed() && attempt.pid == 0) coordinator.liveness().NoteProgress(lease);
    response.set_interrupt(CommandFor(run) != v1::TrainResponse::COMMAND_CONTINUE ||
                           IsOutOfTime(run, attempt, LatestSpec(store::LoadRevisions(db, run.key)),
                                       coordinator.Now()));
    return absl::OkStatus();
  });
  if (!foreground) coordinator.liveness().SeeNode(Role::kWorker, request.node());
  if (!status.ok()) return status;
  return response;
}

absl::StatusOr<v1::GetAssignmentResponse> GetAssignment(Coordinator& coordinator,
                                                        const v1::GetAssignmentRequest& request) {
  v1::GetAssignmentResponse response;
  v1::Assignment& assignment = *response.mutable_assignment();
  ABSL_RETURN_IF_ERROR(coordinator.store().Read([&](store::Db& db) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const store::RunRow run, RunOfLiveAttempt(db, request.attempt()));
    *assignment.mutable_revisions() = store::LoadRevisions(db, run.key);
    if (const auto newest = store::NewestCheckpoint(db, run.key)) {
      *assignment.mutable_resume_from() = coordinator.artifacts().Locate(run.id, *newest);
    }
    AddEvaluations(db, run, assignment);
    *assignment.mutable_directive() = LiveDirective(db, run);
    if (const v1::RunSpec& spec = LatestSpec(assignment.revisions()); HasCommands(spec)) {
      *assignment.mutable_workspace() = ViewWorkspace(coordinator.artifacts(), db, run, spec);
    }
    assignment.set_run_name(run.name);
    assignment.set_shared_dir(coordinator.artifacts().Runs());
    assignment.set_cache_dir(coordinator.artifacts().Cache());
    assignment.set_pinned_dir(coordinator.artifacts().Pinned(run.id));
    assignment.set_checkpoints_dir(coordinator.artifacts().Checkpoints(run.id));
    *assignment.mutable_fingerprint() = store::LoadFingerprint(db, run.key);
    assignment.set_replay_until(run.replay_until);
    assignment.set_stop_after_replay(run.request == store::UserRequest::kStop &&
                                     run.step < run.replay_until);
    assignment.set_trained_seconds(run.trained_seconds);
    *assignment.mutable_heartbeat_every() = ToProto(coordinator.renew_every());
    return absl::OkStatus();
  }));
  return response;
}

absl::StatusOr<v1::TrainResponse> Directive(Coordinator& coordinator,
                                            const v1::AttemptId& attempt) {
  v1::TrainResponse response;
  ABSL_RETURN_IF_ERROR(coordinator.store().Read([&](store::Db& db) {
    const absl::StatusOr<store::RunRow> live = RunOfLiveAttempt(db, attempt);
    if (live.ok()) {
      response = LiveDirective(db, *live);
      return absl::OkStatus();
    }
    const store::RunRow run = store::RunById(db, attempt.run_id()).value_or(store::RunRow());
    response.set_command(v1::TrainResponse::COMMAND_EXIT);
    response.set_reason(live.status().message());
    response.set_ended_well(run.attempt == attempt.number() && run.ending_step &&
                            run.ending_error.empty());
    return absl::OkStatus();
  }));
  return response;
}

}  // namespace runctl::server
