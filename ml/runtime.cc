#include "ml/runtime.h"

#include <malloc.h>

#include <exception>

#include "ATen/CPUGeneratorImpl.h"
#include "ATen/Context.h"
#include "ATen/Parallel.h"
#include "c10/util/Exception.h"
#include "ml/random.h"

namespace runctl::ml {

void ConfigureTorch(int threads) {
  // Adam's averages for dead units decay into denormal numbers, which are very slow to compute
  // with.
  at::Context::setFlushDenormal(true);
  at::set_num_threads(threads);
  // By default glibc returns each large activation to the kernel, and every step faults it back in.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 512 << 20);
}

void SeedStep(int64_t seed, int64_t step) {
  at::Generator generator = at::detail::getDefaultCPUGenerator();
  generator.set_current_seed(Random(seed, Purpose::kDropout, step).Next());
}

absl::Status CatchExceptions(absl::FunctionRef<absl::Status()> work) {
  try {
    return work();
  } catch (const c10::Error& error) {
    return absl::InternalError(error.what_without_backtrace());
  } catch (const std::bad_alloc&) {
    return absl::UnavailableError("out of memory");
  } catch (const std::exception& error) {
    return absl::InternalError(error.what());
  }
}

}  // namespace runctl::ml
