#include "server/coordinator/user_actions.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/proto_enum.h"
#include "common/run_state.h"
#include "common/spec/interval.h"
#include "common/spec/load.h"
#include "common/spec/validate.h"
#include "common/unique_id.h"
#include "server/coordinator/run_change.h"
#include "server/coordinator/run_view.h"
#include "server/coordinator/settle.h"
#include "server/store/checkpoints.h"
#include "server/store/evaluations.h"

namespace runctl::server {
namespace {

constexpr size_t kRunIdBytes = 6;

// Changes a run, and answers with what became of it.
template <typename Response>
absl::StatusOr<Response> Act(Coordinator& coordinator, Coordinator::FindRun find,
                             Coordinator::Edit edit) {
  Response response;
  ABSL_RETURN_IF_ERROR(coordinator.ChangeRun(find, [&](RunChange& change) -> absl::Status {
    ABSL_RETURN_IF_ERROR(edit(change));
    if (change.unsettled()) Settle(change);
    *response.mutable_run() = ViewRun(coordinator, change.db(), change.run());
    return absl::OkStatus();
  }));
  return response;
}

auto Named(const std::string& reference) {
  return [&reference](store::Db& db) { return store::ResolveRun(db, reference); };
}

absl::Status CheckRequestId(const std::string& request_id) {
  if (request_id.size() <= kMaxNameBytes) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("request_id is longer than ", kMaxNameBytes, " bytes"));
}

absl::Status WrongState(const store::RunRow& run, std::string_view rule) {
  return absl::FailedPreconditionError(
      absl::StrCat(run.name, " ", StatePhrase(run.state), "; ", rule));
}

// The key whose value would end the run again before its next step, if there is one.
std::optional<std::string> ReachedLimit(const store::RunRow& run, const v1::RunSpec& before,
                                        const v1::RunSpec& after) {
  const v1::TrainSpec& train = after.train();
  if (train.has_max_steps() && train.max_steps() <= run.step) return "train.max_steps";
  if (DurationOrInfinite(train.max_time()) <= absl::Seconds(run.trained_seconds)) {
    return "train.max_time";
  }
  if (run.ending_reason == v1::STOP_REASON_MAX_EPOCHS && train.has_max_epochs() &&
      train.max_epochs() <= before.train().max_epochs()) {
    return "train.max_epochs";
  }
  if (after.has_early_stopping() && after.early_stopping().patience() <= run.misses) {
    return "early_stopping.patience";
  }
  return std::nullopt;
}

// If the run diverged straight from its newest checkpoint, or without getting to another, those
// weights may be past saving. Each such resume goes back one more, but never past a best value.
void DropRuinedCheckpoint(RunChange& change) {
  const store::RunRow& run = change.run();
  const auto newest = store::NewestCheckpoint(change.db(), run.key);
  if (!newest || (run.best_value && run.best_step == newest->step)) return;
  if (run.step == newest->step + 1 || newest->attempt != run.attempt) {
    change.DeleteCheckpoint(newest->step);
  }
}

absl::Status Resume(RunChange& change, const v1::ResumeRunRequest& request) {
  store::RunRow& run = change.run();
  const v1::RunSpec before = change.spec();
  ABSL_ASSIGN_OR_RETURN(const v1::RunSpec after,
                        request.has_spec() ? CompleteSpec(request.spec()) : before);
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> keys, RevisedKeys(before, after));

  // A failed run is not checked: it may have reached its limit and lack only a verdict or its test.
  const bool extends = run.state == v1::RUN_STATE_SUCCEEDED;
  if (const auto key = ReachedLimit(run, before, after); extends && key) {
    return WrongState(run, absl::StrCat("to train it further, raise ", *key, " with --set"));
  }
  if (extends) run.replay_until = run.step;
  if (run.ending_reason == v1::STOP_REASON_DIVERGED) DropRuinedCheckpoint(change);
  change.Rewind();

  // Steps that are only trained again keep the settings that they had.
  const int64_t resume_step = run.step;
  const int64_t from_step = std::max(resume_step, run.replay_until);
  if (extends || !keys.empty()) change.Revise(from_step, after);
  if (!keys.empty()) {
    change.ForgetSupersededLosses();
    change.Record("revised", from_step, absl::StrCat("changed ", absl::StrJoin(keys, ", ")));
  }
  // With nothing to build on, the data may have been mended.
  if (from_step == 0) store::SaveFingerprint(change.db(), run.key, {});
  store::RetryFailedEvaluations(change.db(), run.key);
  change.Wake(Changes::kJobs);
  run.crashes = 0;
  run.rollbacks = 0;
  run.not_before = change.now();
  run.resume_request = request.request_id();
  change.MoveTo(v1::RUN_STATE_QUEUED, absl::StrCat("resumed on request, from step ", resume_step));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::SubmitRunResponse> SubmitRun(Coordinator& coordinator,
                                                const v1::SubmitRunRequest& request) {
  ABSL_RETURN_IF_ERROR(CheckRequestId(request.request_id()));
  ABSL_ASSIGN_OR_RETURN(const v1::RunSpec spec, CompleteSpec(request.spec()));
  bool is_new = false;
  return Act<v1::SubmitRunResponse>(
      coordinator,
      [&](store::Db& db) -> absl::StatusOr<store::RunRow> {
        if (auto earlier = store::RunBySubmitRequest(db, request.request_id())) return *earlier;
        is_new = true;
        return store::InsertRun(db, UniqueId(kRunIdBytes), spec, request.request_id(),
                                coordinator.Now());
      },
      [&](RunChange& change) {
        if (is_new) change.Record(Word(v1::RUN_STATE_QUEUED), 0, "submitted");
        change.Wake(Changes::kQueue);
        return absl::OkStatus();
      });
}

absl::StatusOr<v1::StopRunResponse> StopRun(Coordinator& coordinator,
                                            const v1::StopRunRequest& request) {
  return Act<v1::StopRunResponse>(coordinator, Named(request.run()), [](RunChange& change) {
    store::RunRow& run = change.run();
    if (!policy::HasEnded(run.state) && run.request != store::UserRequest::kStop) {
      run.request = store::UserRequest::kStop;
      change.Record("stop_requested", run.step, "a user asked the run to stop");
      change.Unsettle();
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<v1::CancelRunResponse> CancelRun(Coordinator& coordinator,
                                                const v1::CancelRunRequest& request) {
  absl::StatusOr<v1::CancelRunResponse> response;
  ABSL_RETURN_IF_ERROR(coordinator.reserve().Spend([&] {
    response = Act<v1::CancelRunResponse>(coordinator, Named(request.run()), [](RunChange& change) {
      if (!policy::HasEnded(change.run().state)) change.Cancel("cancelled on request");
      return absl::OkStatus();
    });
    return response.status();
  }));
  return response;
}

absl::StatusOr<v1::PauseRunResponse> PauseRun(Coordinator& coordinator,
                                              const v1::PauseRunRequest& request) {
  return Act<v1::PauseRunResponse>(coordinator, Named(request.run()), [](RunChange& change) {
    store::RunRow& run = change.run();
    if (!policy::MayStillTrain(run.state)) return WrongState(run, "its training is over");
    if (run.request == store::UserRequest::kStop) return WrongState(run, "it is about to stop");
    if (run.state == v1::RUN_STATE_QUEUED) {
      change.MoveTo(v1::RUN_STATE_PAUSED, "paused on request");
    } else if (run.state == v1::RUN_STATE_RUNNING && run.request == store::UserRequest::kNone) {
      run.request = store::UserRequest::kPause;
      change.Record("pause_requested", run.step, "a user asked the run to pause");
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<v1::ResumeRunResponse> ResumeRun(Coordinator& coordinator,
                                                const v1::ResumeRunRequest& request) {
  ABSL_RETURN_IF_ERROR(CheckRequestId(request.request_id()));
  return Act<v1::ResumeRunResponse>(coordinator, Named(request.run()), [&](RunChange& change) {
    const store::RunRow& run = change.run();
    if (!request.request_id().empty() && run.resume_request == request.request_id()) {
      return absl::OkStatus();
    }
    if (run.state != v1::RUN_STATE_PAUSED && run.state != v1::RUN_STATE_SUCCEEDED &&
        run.state != v1::RUN_STATE_FAILED) {
      return WrongState(run, "only a paused, succeeded or failed run can be resumed");
    }
    return Resume(change, request);
  });
}

absl::StatusOr<v1::DeleteRunResponse> DeleteRun(Coordinator& coordinator,
                                                const v1::DeleteRunRequest& request) {
  const auto remove = [](RunChange& change) {
    if (!policy::HasEnded(change.run().state)) {
      return WrongState(change.run(), "stop or cancel it before deleting it");
    }
    store::DeleteRun(change.db(), change.run().key);
    change.ScheduleSweep();
    return absl::OkStatus();
  };
  ABSL_RETURN_IF_ERROR(
      coordinator.reserve().Spend([&] { return coordinator.ChangeRun(request.run(), remove); }));
  return v1::DeleteRunResponse();
}

bool IsRunId(std::string_view text) {
  return text.size() == 2 * kRunIdBytes && std::ranges::all_of(text, absl::ascii_isxdigit);
}

}  // namespace runctl::server
