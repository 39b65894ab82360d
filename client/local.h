#ifndef RUNCTL_CLIENT_LOCAL_H_
#define RUNCTL_CLIENT_LOCAL_H_

#include "absl/status/status.h"
#include "common/connection_options.h"
#include "runctl/v1/trainer_service.pb.h"

namespace runctl::client {

// Does a worker's job for one attempt, with the trainer on this process's terminal.
absl::Status TrainHere(const ConnectionOptions& options, const v1::Node& node,
                       const v1::AcquireRunResponse& lease);

}  // namespace runctl::client

#endif  // RUNCTL_CLIENT_LOCAL_H_
