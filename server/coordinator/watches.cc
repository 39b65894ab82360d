#include "server/coordinator/watches.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "server/coordinator/run_change.h"
#include "server/coordinator/training.h"

namespace runctl::server {

absl::StatusOr<v1::AcquireWatchResponse> AcquireWatch(Coordinator& coordinator,
                                                      const v1::AcquireWatchRequest& request) {
  v1::AcquireWatchResponse response;
  ABSL_ASSIGN_OR_RETURN(
      const v1::AcquireRunResponse lease,
      TakeQueuedRun(coordinator, request.node(), request.request_id(), Role::kEvaluator));
  if (lease.has_attempt()) {
    *response.mutable_attempt() = lease.attempt();
    response.set_shared_dir(lease.shared_dir());
    return response;
  }
  ABSL_RETURN_IF_ERROR(coordinator.store().Read([&](store::Db& db) {
    const std::vector<store::RunRow> stopped = store::RunsAwaiting(db, store::Awaiting::kStopFile);
    if (stopped.empty()) return absl::OkStatus();
    response.mutable_stop_file()->set_run_id(stopped[0].id);
    response.mutable_stop_file()->set_path(
        LatestSpec(store::LoadRevisions(db, stopped[0].key)).watch().stop_file());
    response.set_shared_dir(coordinator.artifacts().Runs());
    return absl::OkStatus();
  }));
  return response;
}

absl::StatusOr<v1::ReportStopFileResponse> ReportStopFile(
    Coordinator& coordinator, const v1::ReportStopFileRequest& request) {
  absl::Status status = coordinator.ChangeRun(
      [&](store::Db& db) -> absl::StatusOr<store::RunRow> {
        const auto run = store::RunById(db, request.run_id());
        if (run && run->awaiting == store::Awaiting::kStopFile) return *run;
        return absl::NotFoundError("it is no longer needed");
      },
      [&](RunChange& change) {
        store::RunRow& run = change.run();
        if (request.error().empty()) {
          change.Record("stop_file", run.step,
                        absl::StrCat("created ", change.spec().watch().stop_file()));
        } else {
          run.ending_error =
              absl::StrCat("the trainer was not told to stop: ", ClipText(request.error()));
        }
        run.awaiting = store::Awaiting::kNothing;
        change.Unsettle();
        return absl::OkStatus();
      });
  if (!status.ok() && !absl::IsNotFound(status)) return status;
  return v1::ReportStopFileResponse();
}

}  // namespace runctl::server
