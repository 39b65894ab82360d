#ifndef RUNCTL_ML_MODELS_OWN_KERNELS_H_
#define RUNCTL_ML_MODELS_OWN_KERNELS_H_

#include "ATen/Parallel.h"
#include "ATen/core/Tensor.h"
#include "c10/core/GradMode.h"
#include "c10/core/impl/LocalDispatchKeySet.h"

namespace runctl::ml {

// The kernels in this folder are for training. They have one thread and know only floats.
inline bool OwnKernelsFit(const at::Tensor& inputs) {
  return c10::GradMode::is_enabled() && inputs.is_cpu() && inputs.scalar_type() == at::kFloat &&
         at::get_num_threads() == 1 &&
         c10::impl::tls_is_dispatch_key_excluded(c10::DispatchKey::AutocastCPU);
}

}  // namespace runctl::ml

#endif  // RUNCTL_ML_MODELS_OWN_KERNELS_H_
