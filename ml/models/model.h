#ifndef RUNCTL_ML_MODELS_MODEL_H_
#define RUNCTL_ML_MODELS_MODEL_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "ml/tensors.h"
#include "runctl/v1/checkpoint.pb.h"

namespace runctl::ml {

enum class Phase : bool { kTraining, kEvaluation };

// A classifier. Its methods may throw, as libtorch does.
class Model {
 public:
  virtual ~Model() = default;

  // From a batch of inputs to a batch of logits.
  virtual at::Tensor Forward(const at::Tensor& inputs, Phase phase) const = 0;

  // Under the names that the equivalent PyTorch module gives them.
  virtual const NamedTensors& parameters() const = 0;
};

// Builds the model with initial weights drawn from `seed`. InvalidArgument if it does not fit the
// data.
absl::StatusOr<std::unique_ptr<Model>> MakeModel(const v1::ModelSpec& spec,
                                                 const v1::DataSchema& data, int64_t seed);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_MODELS_MODEL_H_
