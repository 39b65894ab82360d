// What trainers and evaluators printed. See UserService for the contract.

#ifndef RUNCTL_SERVER_COORDINATOR_LOGS_H_
#define RUNCTL_SERVER_COORDINATOR_LOGS_H_

#include "absl/status/status.h"
#include "runctl/v1/user_service.pb.h"
#include "server/coordinator/coordinator.h"
#include "server/coordinator/queries.h"

namespace runctl::server {

absl::Status ReadLogs(Coordinator& coordinator, const v1::ReadLogsRequest& request,
                      Sink<v1::ReadLogsResponse> sink);

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_COORDINATOR_LOGS_H_
