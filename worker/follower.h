#ifndef RUNCTL_WORKER_FOLLOWER_H_
#define RUNCTL_WORKER_FOLLOWER_H_

#include "absl/status/status.h"
#include "runctl/v1/trainer_service.pb.h"
#include "worker/group/group.h"

namespace runctl::worker {

// The work of a rank other than 0: it makes the updates that rank 0 orders, and reports nothing.
absl::Status Follow(const v1::Assignment& assignment, Group& group);

}  // namespace runctl::worker

#endif  // RUNCTL_WORKER_FOLLOWER_H_
