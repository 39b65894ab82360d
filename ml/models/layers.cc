#include "ml/models/layers.h"

#include <cmath>

#include "ATen/ops/dropout.h"
#include "ATen/ops/empty.h"
#include "ATen/ops/linear.h"
#include "absl/strings/str_cat.h"

namespace runctl::ml {
namespace {

at::Tensor UniformParameter(at::IntArrayRef shape, double bound, Random& random) {
  const at::Tensor tensor = at::empty(shape, at::kFloat);
  for (float& value : std::span(tensor.mutable_data_ptr<float>(), tensor.numel())) {
    value = static_cast<float>(std::lerp(-bound, bound, random.Uniform()));
  }
  return tensor.set_requires_grad(true);
}

}  // namespace

Layer AddLayer(const std::string& name, at::IntArrayRef weight_shape, Random& random,
               NamedTensors& parameters) {
  const int64_t fan_in = c10::multiply_integers(weight_shape.slice(1));
  const double bound = 1 / std::sqrt(static_cast<double>(fan_in));
  return {
      .weight = parameters.Add(name + ".weight", UniformParameter(weight_shape, bound, random)),
      .bias = parameters.Add(name + ".bias", UniformParameter({weight_shape[0]}, bound, random))};
}

Head::Head(int64_t inputs, std::span<const int32_t> hidden, int64_t classes, double dropout,
           Random& random, NamedTensors& parameters)
    : dropout_(dropout) {
  for (const int64_t size : hidden) {
    hidden_.push_back(
        AddLayer(absl::StrCat("hidden.", hidden_.size()), {size, inputs}, random, parameters));
    inputs = size;
  }
  output_ = AddLayer("output", {classes, inputs}, random, parameters);
}

at::Tensor Head::Forward(const at::Tensor& inputs, Phase phase) const {
  at::Tensor values = inputs.flatten(1);
  for (const Layer& layer : hidden_) {
    values = at::linear(values, layer.weight, layer.bias).relu_();
    values = at::dropout(values, dropout_, phase == Phase::kTraining);
  }
  return at::linear(values, output_.weight, output_.bias);
}

}  // namespace runctl::ml
