// The pieces that built-in models share.

#ifndef RUNCTL_ML_MODELS_LAYERS_H_
#define RUNCTL_ML_MODELS_LAYERS_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ml/models/model.h"
#include "ml/random.h"

namespace runctl::ml {

// The parameters of a Linear or a convolution.
struct Layer {
  at::Tensor weight;
  at::Tensor bias;
};

// Adds NAME.weight and NAME.bias, drawn from the range that PyTorch draws them from.
Layer AddLayer(const std::string& name, at::IntArrayRef weight_shape, Random& random,
               NamedTensors& parameters);

// Flattens its input; then Linear, ReLU and dropout per hidden size; then a Linear. The layers are
// named hidden.0, hidden.1 and so on, and output.
class Head {
 public:
  Head() = default;
  Head(int64_t inputs, std::span<const int32_t> hidden, int64_t classes, double dropout,
       Random& random, NamedTensors& parameters);

  at::Tensor Forward(const at::Tensor& inputs, Phase phase) const;

 private:
  std::vector<Layer> hidden_;
  Layer output_;
  double dropout_ = 0;
};

}  // namespace runctl::ml

#endif  // RUNCTL_ML_MODELS_LAYERS_H_
