#include "server/ops/evaluation/jobs.h"

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/base/time.h"
#include "common/blob/keys.h"
#include "server/core/checks.h"
#include "server/core/describe.h"
#include "server/core/grants.h"
#include "server/core/items.h"
#include "server/core/row_keys.h"
#include "server/core/run_change.h"
#include "server/core/scores.h"
#include "server/ops/fleet/fleet.h"
#include "server/ops/fleet/gpu_memory.h"
#include "server/store/checkpoints.h"
#include "server/store/demands.h"
#include "server/store/evaluations.h"
#include "server/store/items.h"

namespace runctl::server {
namespace {

constexpr int kTriesPerJob = 3;
// More corrupt checkpoints than this, with no verdict between them, point to the evaluator or the
// storage rather than to bad luck, and training them yet again would not help.
constexpr int kMaxRollbacks = 5;
// A job that loses more evaluators than this is taken to be what kills them.
constexpr int kMaxLostEvaluators = 5;

// The fence: the job, or Aborted unless `id` holds it.
absl::StatusOr<store::EvaluationRow> HeldJob(store::Db& db, const v1::JobId& id) {
  const std::optional<store::EvaluationRow> job = store::EvaluationById(db, id.id());
  if (job && job->state == store::JobState::kHeld && job->lease == id.lease()) return *job;
  return absl::AbortedError("the job is done, superseded or held by another evaluator");
}

absl::StatusOr<store::RunRow> RunOf(store::Db& db, const store::EvaluationRow& job) {
  if (auto run = store::RunByKey(db, job.run)) return *run;
  return absl::InternalError("a job has no run");
}

// Applies `edit` to a held job, and saves the job.
absl::Status ChangeJob(Coordinator& coordinator, const v1::JobId& id,
                       absl::FunctionRef<absl::Status(RunChange&, store::EvaluationRow&)> edit) {
  store::EvaluationRow job;
  return coordinator.ChangeRun(
      [&](store::Db& db) -> absl::StatusOr<store::RunRow> {
        ASSIGN_OR_RETURN(job, HeldJob(db, id));
        return RunOf(db, job);
      },
      [&](RunChange& change) -> absl::Status {
        RETURN_IF_ERROR(edit(change, job));
        store::UpdateEvaluation(change.db(), job);
        if (job.state == store::JobState::kFree) change.Wake(Notifier::kJobs);
        change.Unsettle();
        return absl::OkStatus();
      });
}

void DescribeTask(store::Db& db, const store::EvaluationRow& row, v1::Job& job) {
  v1::Task& task = *job.mutable_task() = store::Decode<v1::Task>(db, row.task);
  for (auto* paths : {task.mutable_data(), task.mutable_labels()}) {
    for (std::string& path : *paths) {
      if (!path.starts_with('/')) path = keys::Uploaded(row.owner, path);
    }
  }
  if (!task.data().empty()) job.set_cache_key(keys::Request(row.owner));
  if (task.format() != v1::PredictionsSpec::FORMAT_UNSPECIFIED)
    job.set_output_key(OutputKey(job.run_id(), row, task));
}

v1::Job DescribeJob(const v1::Storage& storage, RunChange& change,
                    const store::EvaluationRow& row) {
  const store::RunRow& run = change.run();
  v1::Job job;
  job.mutable_id()->set_id(row.id);
  job.mutable_id()->set_lease(row.lease);
  job.set_run_id(run.id);
  job.set_run_name(run.name);
  *job.mutable_spec() = change.spec();
  *job.mutable_checkpoint() = RefOf(run.id, store::FindCheckpoint(change.db(), run.key, row.step)
                                                .value_or(store::CheckpointRow{.step = row.step}));
  job.set_cache_key(keys::kCache);
  job.set_split(row.split);
  *job.mutable_storage() = storage;
  *job.mutable_fingerprint() = store::LoadFingerprint(change.db(), run.key);
  if (HasEvaluationCommand(job.spec())) {
    *job.mutable_workspace() = ViewWorkspace(change.db(), run, job.spec());
  }
  job.set_log_key(EvaluatorLogKey(run.id, row));
  job.set_pinned_key(keys::Pinned(run.id));
  const int costly_every = job.spec().evaluation().costly_every();
  job.set_costly(costly_every == 0 || !row.on_grid ||
                 store::CountEvaluations(change.db(), run.key, row.step) % costly_every == 0);
  if (row.is_task()) DescribeTask(change.db(), row, job);
  return job;
}

// Settles the run's kind of device for scoring, at its first job.
v1::Device ChooseDevice(Coordinator& coordinator, RunChange& change, const v1::Node& evaluator,
                        int64_t user, const v1::Job& job) {
  if (job.spec().evaluation().device() == v1::DEVICE_CPU) return v1::DEVICE_CPU;
  // The built-in scorer writes predictions even where a command scores.
  if (!job.output_key().empty() && !evaluator.cuda()) return v1::DEVICE_CPU;
  const int64_t run = change.run().key;
  const policy::EvaluationDemand demand = store::LoadEvaluationDemand(change.db(), run);
  // An evaluator that repeats its call may have been drained in between.
  const std::string device =
      ScoringDevice(coordinator, change.db(), evaluator, run, user).value_or(demand.scored_on);
  if (!change.run().ended_at && device != demand.scored_on) {
    store::SetScoredOn(change.db(), run, device);
    if (demand.deterministic && device == policy::kCpu && !demand.trained_on.empty() &&
        demand.trained_on != device)
      change.Record("device", job.checkpoint().step(),
                    "it is scored on the CPU, because no evaluator has a GPU");
  }
  return device.empty() || device == policy::kCpu ? v1::DEVICE_CPU : v1::DEVICE_CUDA;
}

std::string Title(const store::EvaluationRow& job) {
  return absl::StrCat(job.split == v1::SPLIT_TEST ? "the test" : "the evaluation", " of step ",
                      job.step);
}

void NoteFailure(RunChange& change, store::EvaluationRow& job, const std::string& cause) {
  const std::string what = Title(job);
  if (++job.failures < kTriesPerJob) {
    job.state = store::JobState::kFree;
    job.not_before = change.now() + policy::RetryDelay(job.failures);
    change.Record("evaluation_failed", job.step, absl::StrCat(what, " will be retried: ", cause));
    return;
  }
  job.error = absl::StrCat(what, " failed ", kTriesPerJob, " times: ", cause);
  const bool skip = change.spec().evaluation().on_error() == v1::EvaluationSpec::ON_ERROR_SKIP;
  job.state = skip ? store::JobState::kSkipped : store::JobState::kFailed;
  change.Record(skip ? "evaluation_skipped" : "evaluation_failed", job.step, job.error);
}

// A task's trouble is its own: it never rolls the run back.
absl::Status NoteTaskOutcome(RunChange& change, store::EvaluationRow& job,
                             const v1::JobOutcome& outcome) {
  if (outcome.kind_case() == v1::JobOutcome::KIND_NOT_SET)
    return absl::InvalidArgumentError("the report has no outcome");
  const absl::Status sound = CheckScores(outcome.scores());
  if (outcome.has_scores() && sound.ok()) {
    job.state = store::JobState::kScored;
    v1::Scores scores = outcome.scores();
    scores.clear_items();
    job.scores = {scores.SerializeAsString()};
  } else if (outcome.has_released() || (outcome.has_error() && ++job.failures < kTriesPerJob)) {
    job.state = store::JobState::kFree;
    if (outcome.has_error()) job.not_before = change.now() + policy::RetryDelay(job.failures);
  } else {
    job.state = store::JobState::kFailed;
    job.error = ClipText(absl::StrCat(sound.message(), outcome.error(), outcome.bad_input(),
                                      outcome.corrupt_checkpoint()));
    if (job.owner == store::kAtInterval) change.Record("predictions_failed", job.step, job.error);
  }
  return absl::OkStatus();
}

absl::Status NoteOutcome(RunChange& change, store::EvaluationRow& job,
                         const v1::JobOutcome& outcome) {
  if (!job.reserved_gpu.empty()) change.Wake(Notifier::kQueue);
  if (job.is_task()) return NoteTaskOutcome(change, job, outcome);
  switch (outcome.kind_case()) {
    case v1::JobOutcome::kScores:
      // The scores may come from the user's code, and must not bring the evaluator down.
      if (const absl::Status noted = NoteScores(change, job, outcome.scores()); !noted.ok()) {
        NoteFailure(change, job, std::string(noted.message()));
      }
      return absl::OkStatus();
    case v1::JobOutcome::kBadInput:
      job.state = store::JobState::kFailed;
      job.error = absl::StrCat(Title(job), " failed: ", ClipText(outcome.bad_input()));
      change.Record("evaluation_failed", job.step, job.error);
      return absl::OkStatus();
    case v1::JobOutcome::kError:
      NoteFailure(change, job, ClipText(outcome.error()));
      return absl::OkStatus();
    case v1::JobOutcome::kCorruptCheckpoint:
      if (++change.run().rollbacks > kMaxRollbacks) {
        NoteFailure(change, job, ClipText(outcome.corrupt_checkpoint()));
      } else {
        change.RollBack(job.step, ClipText(outcome.corrupt_checkpoint()));
      }
      return absl::OkStatus();
    case v1::JobOutcome::kReleased:
      job.state = store::JobState::kFree;
      return absl::OkStatus();
    default:
      return absl::InvalidArgumentError("the report has no outcome");
  }
}

absl::Status FileLargeItems(BlobStore& blobs, RunChange& change, v1::Scores& scores) {
  for (auto& [name, media] : *scores.mutable_items()) {
    if (!CheckMedia(media).ok()) continue;
    if (const absl::Status moved = MoveToFile(blobs, change.run().id, media); !moved.ok())
      return absl::UnavailableError(moved.message());
    if (!media.has_file()) continue;
    // The result may yet be refused.
    store::NoteLooseFile(change.db(), change.run().key, media.file(), /*attempt=*/0);
    change.ScheduleCleanup();
  }
  return absl::OkStatus();
}

absl::Status FailTry(RunChange& change, store::EvaluationRow& job, const std::string& cause) {
  v1::JobOutcome outcome;
  outcome.set_error(cause);
  return NoteOutcome(change, job, outcome);
}

}  // namespace

absl::StatusOr<v1::AcquireJobResponse> AcquireJob(Coordinator& coordinator,
                                                  const v1::AcquireJobRequest& request) {
  RETURN_IF_ERROR(CheckNode(request.node(), request.request_id()));
  coordinator.liveness().SeeNode(Role::kEvaluator, request.node());
  v1::AcquireJobResponse response;
  store::EvaluationRow job;
  absl::Status status = coordinator.ChangeRun(
      [&](store::Db& db) -> absl::StatusOr<store::RunRow> {
        auto found = store::HeldJobByRequest(db, request.request_id());
        if (!found) {
          std::vector<policy::JobOffer> offers = store::JobOffers(db, coordinator.Now());
          std::erase_if(offers, [&](const policy::JobOffer& offer) {
            return !MayEvaluate(coordinator, db, request.node(), offer.run, offer.user);
          });
          const auto picked = policy::PickJob(offers);
          if (picked) found = store::EvaluationById(db, *picked);
        }
        if (!found) return absl::NotFoundError("no job is ready");
        job = *found;
        return RunOf(db, job);
      },
      [&](RunChange& change) {
        const int64_t user = job.asker != 0 ? job.asker : change.run().owner;
        if (job.state == store::JobState::kFree) {
          job.state = store::JobState::kHeld;
          job.request = request.request_id();
          job.node_id = request.node().id();
          job.held_at = change.now();
          ++job.lease;
          store::UpdateEvaluation(change.db(), job);
          change.run().served_at = change.now();
          store::NoteScoringTurn(change.db(), user);
          coordinator.launches().NoteWork(request.node().job());
        }
        *response.mutable_job() = DescribeJob(coordinator.storage(), change, job);
        response.mutable_job()->mutable_spec()->mutable_evaluation()->set_device(
            ChooseDevice(coordinator, change, request.node(), user, response.job()));
        *response.mutable_grant() = GrantAccount(change.db(), request.node(), user);
        if (HasEvaluationCommand(change.spec()) && response.job().output_key().empty()) {
          GrantAccess(coordinator.directory(), change.db(), change.run(), /*attempt=*/0,
                      change.spec(), *response.mutable_grant());
        }
        *response.mutable_renew_every() = ToProto(coordinator.renew_every());
        return absl::OkStatus();
      });
  if (!status.ok() && !absl::IsNotFound(status)) return status;
  if (request.warm_runs().empty()) return response;
  RETURN_IF_ERROR(coordinator.store().Read([&](store::Db& db) {
    for (const std::string& id : request.warm_runs()) {
      const std::optional<store::RunRow> run = store::RunById(db, id);
      const bool idle = !run || run->ended_at || run->state == v1::RUN_STATE_PAUSED;
      if (idle && id != response.job().run_id()) response.add_idle_runs(id);
    }
    return absl::OkStatus();
  }));
  return response;
}

absl::StatusOr<v1::RenewJobResponse> RenewJob(Coordinator& coordinator,
                                              const v1::RenewJobRequest& request) {
  RETURN_IF_ERROR(CheckNode(request.node()));
  coordinator.liveness().SeeNode(Role::kEvaluator, request.node());
  RETURN_IF_ERROR(
      coordinator.store().Read([&](store::Db& db) { return HeldJob(db, request.job()).status(); }));
  const LeaseId lease = {
      .role = Role::kEvaluator, .subject = request.job().id(), .number = request.job().lease()};
  coordinator.liveness().Renew(lease);
  if (request.printed()) coordinator.liveness().NoteProgress(lease);
  coordinator.liveness().SetNote(
      lease, request.waiting_for().empty() ? "" : ClipText(request.waiting_for()));
  v1::RenewJobResponse response;
  *response.mutable_renew_every() = ToProto(coordinator.renew_every());
  return response;
}

absl::StatusOr<v1::ReportJobResponse> ReportJob(Coordinator& coordinator,
                                                const v1::ReportJobRequest& request) {
  RETURN_IF_ERROR(ChangeJob(
      coordinator, request.job(),
      [&](RunChange& change, store::EvaluationRow& job) -> absl::Status {
        v1::JobOutcome outcome = request.outcome();
        if (outcome.has_scores() && !job.is_task())
          RETURN_IF_ERROR(FileLargeItems(coordinator.blobs(), change, *outcome.mutable_scores()));
        if (!outcome.has_full_gpu()) return NoteOutcome(change, job, outcome);
        const std::optional<std::string> cause = NoteFullGpu(change, job, outcome.full_gpu());
        return cause ? FailTry(change, job, *cause) : absl::OkStatus();
      }));
  return v1::ReportJobResponse();
}

absl::Status ExpireJob(Coordinator& coordinator, const v1::JobId& id) {
  return ChangeJob(coordinator, id, [](RunChange& change, store::EvaluationRow& job) {
    if (++job.losses > kMaxLostEvaluators) {
      return FailTry(
          change, job,
          absl::StrCat(
              job.losses,
              " evaluators were lost while they held it, so it may be what takes them down"));
    }
    job.state = store::JobState::kFree;
    change.Record("evaluator_lost", job.step, "its lease expired; the job is free again");
    return absl::OkStatus();
  });
}

absl::Status TakeJobBack(Coordinator& coordinator, const v1::JobId& id, std::string_view waiting,
                         bool hung) {
  return ChangeJob(coordinator, id, [&](RunChange& change, store::EvaluationRow& job) {
    change.run().served_at = change.now();
    if (hung) {
      return FailTry(change, job,
                     absl::StrCat("it printed nothing for an hour while ", waiting,
                                  " waited for its evaluator; if it needs longer, have it print "
                                  "its progress or set evaluation.timeout"));
    }
    job.state = store::JobState::kFree;
    change.Record("evaluation_preempted", job.step,
                  absl::StrCat("it makes way for ", waiting, ", which has fewer evaluators"));
    return absl::OkStatus();
  });
}

}  // namespace runctl::server
