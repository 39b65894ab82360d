// libtorch's process-wide state, and its exceptions.

#ifndef RUNCTL_ML_RUNTIME_H_
#define RUNCTL_ML_RUNTIME_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace runctl::ml {

// Fixes what floating-point results depend on. Call it from the thread that will compute.
void ConfigureTorch(int threads);

// Makes the random numbers that libtorch draws next, dropout's among them, a function of the step.
void SeedStep(int64_t seed, int64_t step);

// Runs `work`, and turns an exception into an Internal error, or Unavailable if memory ran out.
absl::Status CatchExceptions(absl::FunctionRef<absl::Status()> work);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_RUNTIME_H_
