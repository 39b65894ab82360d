// Between libtorch's tensors and plain memory.

#ifndef RUNCTL_ML_TENSORS_H_
#define RUNCTL_ML_TENSORS_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ATen/core/Tensor.h"
#include "absl/status/status.h"
#include "ml/checkpoint/safetensors.h"
#include "ml/data/examples.h"

namespace runctl::ml {

// Two lists of one length, because the fused kernels take a list of tensors.
struct NamedTensors {
  std::vector<std::string> names;
  std::vector<at::Tensor> tensors;

  at::Tensor Add(std::string name, at::Tensor tensor);
};

StateDict CopyState(const NamedTensors& from);

// FailedPrecondition unless `from` has exactly the names and shapes of `to`.
absl::Status LoadState(const StateDict& from, const NamedTensors& to);

at::Tensor GatherInputs(const Examples& examples, std::span<const int64_t> indices);
at::Tensor GatherLabels(const Examples& examples, std::span<const int64_t> indices);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_TENSORS_H_
