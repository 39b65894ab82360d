#ifndef RUNCTL_WORKER_TRAINER_H_
#define RUNCTL_WORKER_TRAINER_H_

#include "absl/status/status.h"

namespace runctl::worker {

// The built-in trainer: the whole life of a worker's child process. An error is a crash; what
// retrying cannot mend is reported to the server instead.
absl::Status RunTrainer();

}  // namespace runctl::worker

#endif  // RUNCTL_WORKER_TRAINER_H_
