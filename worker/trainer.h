#ifndef RUNCTL_WORKER_TRAINER_H_
#define RUNCTL_WORKER_TRAINER_H_

#include "absl/status/status.h"

namespace runctl::worker {

// The variables through which a worker tells its child what to train. Those of
// Connection::Environment lead to the server.
inline constexpr char kRunIdVariable[] = "RUNCTL_RUN_ID";
inline constexpr char kAttemptVariable[] = "RUNCTL_ATTEMPT";

// The flag that makes runctl-worker a trainer.
inline constexpr char kTrainerFlag[] = "--trainer";

// The built-in trainer: the whole life of a worker's child process. An error is a crash; what
// retrying cannot mend is reported to the server instead.
absl::Status RunTrainer();

}  // namespace runctl::worker

#endif  // RUNCTL_WORKER_TRAINER_H_
