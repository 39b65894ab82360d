#include "server/coordinator/training.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/text.h"
#include "common/time.h"
#include "server/coordinator/run_change.h"
#include "server/store/attempts.h"
#include "server/store/checkpoints.h"
#include "server/store/evaluations.h"

namespace runctl::server {
namespace {

bool IsLive(const store::RunRow& run, const v1::AttemptId& attempt) {
  return run.state == v1::RUN_STATE_RUNNING && run.attempt == attempt.number();
}

void BeginAttempt(RunChange& change, const v1::AcquireRunRequest& request) {
  store::RunRow& run = change.run();
  change.Rewind();
  store::InsertAttempt(change.db(), {.run = run.key,
                                     .number = ++run.attempt,
                                     .request = request.request_id(),
                                     .worker = request.node().name(),
                                     .start_step = run.step,
                                     .started_at = change.now()});
  change.MoveTo(v1::RUN_STATE_RUNNING,
                absl::StrCat("attempt ", run.attempt, " on ", request.node().name(), ", from step ",
                             run.step));
}

v1::TrainResponse::Command CommandFor(const store::RunRow& run) {
  if (run.request == store::UserRequest::kPause) return v1::TrainResponse::COMMAND_PAUSE;
  const bool stop = run.request == store::UserRequest::kStop && run.step >= run.replay_until;
  return stop ? v1::TrainResponse::COMMAND_STOP : v1::TrainResponse::COMMAND_CONTINUE;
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

absl::StatusOr<v1::AcquireRunResponse> AcquireRun(Coordinator& coordinator,
                                                  const v1::AcquireRunRequest& request) {
  ABSL_RETURN_IF_ERROR(CheckCaller(request.node(), request.request_id()));
  coordinator.liveness().SeeNode(Role::kWorker, request.node());
  v1::AcquireRunResponse response;
  absl::Status status = coordinator.ChangeRun(
      [&](store::Db& db) -> absl::StatusOr<store::RunRow> {
        const auto repeated = store::LiveAttemptByRequest(db, request.request_id());
        const auto run = repeated ? store::RunByKey(db, repeated->run)
                                  : store::NextQueuedRun(db, coordinator.Now());
        if (!run) return absl::NotFoundError("no run is ready");
        return *run;
      },
      [&](RunChange& change) {
        const store::RunRow& run = change.run();
        if (run.state == v1::RUN_STATE_QUEUED) BeginAttempt(change, request);
        response.mutable_attempt()->set_run_id(run.id);
        response.mutable_attempt()->set_number(run.attempt);
        response.set_log_path(coordinator.artifacts().Log(run.id, run.attempt));
        response.set_shared_dir(coordinator.artifacts().Runs());
        *response.mutable_renew_every() = ToProto(coordinator.renew_every());
        return absl::OkStatus();
      });
  if (!status.ok() && !absl::IsNotFound(status)) return status;
  return response;
}

absl::StatusOr<v1::RenewAttemptResponse> RenewAttempt(Coordinator& coordinator,
                                                      const v1::RenewAttemptRequest& request) {
  ABSL_RETURN_IF_ERROR(CheckCaller(request.node()));
  coordinator.liveness().SeeNode(Role::kWorker, request.node());
  ABSL_RETURN_IF_ERROR(RenewLease(coordinator, request.attempt()).status());
  v1::RenewAttemptResponse response;
  *response.mutable_renew_every() = ToProto(coordinator.renew_every());
  return response;
}

absl::StatusOr<v1::ReportExitResponse> ReportExit(Coordinator& coordinator,
                                                  const v1::ReportExitRequest& request) {
  absl::Status status = coordinator.ChangeRun(
      [&](store::Db& db) -> absl::StatusOr<store::RunRow> {
        if (auto run = store::RunById(db, request.attempt().run_id())) return *run;
        return absl::NotFoundError("the run was deleted");
      },
      [&](RunChange& change) {
        // Even a stale trainer may have left files, and only now is it sure to write no more.
        change.ScheduleSweep();
        if (!IsLive(change.run(), request.attempt())) return absl::OkStatus();
        const std::string why = ClipText(request.description());
        request.preempted() ? change.Restart(why) : change.Crash(why);
        return absl::OkStatus();
      });
  if (!status.ok() && !absl::IsNotFound(status)) return status;
  return v1::ReportExitResponse();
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
    for (const int64_t step : store::EvaluationStepsAfter(db, run.key, run.decided_step)) {
      assignment.add_pending_steps(step);
    }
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
  absl::Status status = coordinator.store().Read([&](store::Db& db) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const store::RunRow run, RunOfLiveAttempt(db, attempt));
    response.set_acknowledged(
        store::FindAttempt(db, run.key, run.attempt).value_or(store::AttemptRow()).sequence);
    response.set_decided_step(run.decided_step);
    response.set_command(CommandFor(run));
    return absl::OkStatus();
  });
  if (absl::IsAborted(status)) {
    response.set_command(v1::TrainResponse::COMMAND_EXIT);
    response.set_reason(status.message());
  } else if (!status.ok()) {
    return status;
  }
  return response;
}

}  // namespace runctl::server
