// Work on checkpoints that has no say in verdicts: what users ask for, and a spec's predictions.

#ifndef RUNCTL_SERVER_COORDINATOR_TASKS_H_
#define RUNCTL_SERVER_COORDINATOR_TASKS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runctl/v1/user_service.pb.h"
#include "server/coordinator/coordinator.h"
#include "server/coordinator/run_change.h"
#include "server/store/checkpoints.h"
#include "server/store/db.h"
#include "server/store/runs.h"

namespace runctl::server {

absl::StatusOr<v1::StartTasksResponse> StartTasks(Coordinator& coordinator,
                                                  const v1::StartTasksRequest& request);
absl::StatusOr<v1::ListTasksResponse> ListTasks(Coordinator& coordinator,
                                                const v1::ListTasksRequest& request);
absl::StatusOr<v1::EndTasksResponse> EndTasks(Coordinator& coordinator,
                                              const v1::EndTasksRequest& request);

// Queues the files that `predictions` asks for. `owner` is store::kAtInterval or store::kAtEnd.
void AddPredictions(RunChange& change, std::string_view owner, int64_t step);

// At least one, in step order.
absl::StatusOr<std::vector<store::CheckpointRow>> ChooseCheckpoints(
    store::Db& db, const store::RunRow& run, const v1::CheckpointChoice& choice);

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_COORDINATOR_TASKS_H_
