#ifndef RUNCTL_SERVER_COORDINATOR_CONFUSIONS_H_
#define RUNCTL_SERVER_COORDINATOR_CONFUSIONS_H_

#include "absl/status/statusor.h"
#include "runctl/v1/user_service.pb.h"
#include "server/coordinator/coordinator.h"

namespace runctl::server {

// InvalidArgument unless the lists agree in length, and name only classes that there are.
absl::Status CheckConfusion(const v1::Confusion& confusion);

absl::StatusOr<v1::GetConfusionResponse> GetConfusion(Coordinator& coordinator,
                                                      const v1::GetConfusionRequest& request);

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_COORDINATOR_CONFUSIONS_H_
