#include "ml/optim/optimizer.h"

#include <cmath>

#include "ATen/ops/_foreach_mul.h"
#include "ATen/ops/zeros_like.h"
#include "absl/strings/str_cat.h"
#include "ml/optim/adagrad.h"
#include "ml/optim/adam.h"
#include "ml/optim/adamax.h"
#include "ml/optim/rmsprop.h"
#include "ml/optim/sgd.h"

namespace runctl::ml {

std::vector<at::Tensor> Optimizer::AddSlot(const NamedTensors& parameters,
                                           const std::string& slot) {
  std::vector<at::Tensor> tensors;
  tensors.reserve(parameters.names.size());
  for (size_t i = 0; i < parameters.names.size(); ++i) {
    tensors.push_back(state_.Add(absl::StrCat(parameters.names[i], ".", slot),
                                 at::zeros_like(parameters.tensors[i])));
  }
  return tensors;
}

absl::StatusOr<std::unique_ptr<Optimizer>> MakeOptimizer(const v1::OptimizerSpec& spec,
                                                         const NamedTensors& parameters) {
  switch (spec.kind()) {
    case v1::OptimizerSpec::KIND_SGD:
      return MakeSgd(spec, parameters);
    case v1::OptimizerSpec::KIND_ADAM:
    case v1::OptimizerSpec::KIND_ADAMW:
      return MakeAdam(spec, parameters);
    case v1::OptimizerSpec::KIND_ADAMAX:
      return MakeAdamax(spec, parameters);
    case v1::OptimizerSpec::KIND_ADAGRAD:
      return MakeAdagrad(spec, parameters);
    case v1::OptimizerSpec::KIND_RMSPROP:
      return MakeRmsProp(spec, parameters);
    default:
      return absl::InvalidArgumentError("optimizer.kind: this release does not know it");
  }
}

double ClipGradients(at::TensorList gradients, double max_norm) {
  double squares = 0;
  for (const at::Tensor& gradient : gradients) {
    const at::Tensor flat = gradient.reshape(-1);
    squares += flat.dot(flat).item<double>();
  }
  const double norm = std::sqrt(squares);
  const double factor = max_norm / (norm + 1e-6);
  if (factor < 1) at::_foreach_mul_(gradients, factor);
  return norm;
}

}  // namespace runctl::ml
