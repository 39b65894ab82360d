#ifndef RUNCTL_WORKER_WEIGHTS_H_
#define RUNCTL_WORKER_WEIGHTS_H_

#include <cstdint>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "ml/checkpoint/checkpoint.h"
#include "ml/checkpoint/init.h"
#include "ml/network.h"
#include "ml/optim/groups.h"
#include "runctl/plugin.h"

namespace runctl::worker {

// All the tensors that training changes: the model's, the optimizers' and the moving average.
// Methods may throw, as libtorch does.
class Weights {
 public:
  static absl::StatusOr<Weights> Create(const v1::RunSpec& spec, const ml::Network& network);

  // Clips and applies the gradients that backpropagation left, and returns their norm before that.
  at::Tensor Update(const v1::RunSpec& spec, ml::ParameterGroups::RateOf rate_of);

  std::span<const at::Tensor> trainable() const { return groups_.trainable(); }

  void Save(ml::Checkpoint& checkpoint) const;
  absl::Status Restore(const ml::Checkpoint& checkpoint);
  // Takes from another model's checkpoint what `spec` asks for, and returns the report on that.
  absl::StatusOr<std::string> Initialize(const v1::InitSpec& spec, const ml::Checkpoint& source);

  // A table of the parameters.
  std::string Summary() const;

 private:
  absl::Status TakeOptimizer(const ml::InitPlan& plan, const ml::Checkpoint& source);

  // The parameters, then the buffers.
  NamedTensors raw_;
  size_t parameters_ = 0;
  ml::ParameterGroups groups_;
  // `raw_`, or its moving average.
  NamedTensors evaluated_;
  // What else a checkpoint holds: the optimizers' state and, beside an average, the raw weights.
  NamedTensors resumed_;
  int64_t updates_ = 0;
};

}  // namespace runctl::worker

#endif  // RUNCTL_WORKER_WEIGHTS_H_
