// What users read. See UserService for the contracts.

#ifndef RUNCTL_SERVER_COORDINATOR_QUERIES_H_
#define RUNCTL_SERVER_COORDINATOR_QUERIES_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "runctl/v1/user_service.pb.h"
#include "server/coordinator/coordinator.h"

namespace runctl::server {

// Takes one message of a streamed answer. It is never called inside a transaction, so a slow client
// holds up nobody else, and only one message waits for it.
template <typename Response>
using Sink = absl::FunctionRef<absl::Status(const Response&)>;

absl::StatusOr<v1::GetRunResponse> GetRun(Coordinator& coordinator,
                                          const v1::GetRunRequest& request);
absl::StatusOr<v1::ListRunsResponse> ListRuns(Coordinator& coordinator,
                                              const v1::ListRunsRequest& request);
absl::StatusOr<v1::ListCheckpointsResponse> ListCheckpoints(
    Coordinator& coordinator, const v1::ListCheckpointsRequest& request);
absl::StatusOr<v1::ListEventsResponse> ListEvents(Coordinator& coordinator,
                                                  const v1::ListEventsRequest& request);
absl::Status ReadMetrics(Coordinator& coordinator, const v1::ReadMetricsRequest& request,
                         Sink<v1::ReadMetricsResponse> sink);

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_COORDINATOR_QUERIES_H_
