#ifndef RUNCTL_ML_MODELS_CONV_BLOCK_H_
#define RUNCTL_ML_MODELS_CONV_BLOCK_H_

#include "ATen/core/Tensor.h"
#include "ml/models/layers.h"

namespace runctl::ml {

// A 3x3 convolution with padding, `norm` unless it is null, 2x2 max pooling and a ReLU.
at::Tensor ConvBlock(const at::Tensor& inputs, const Layer& convolution, const BatchNorm* norm,
                     Phase phase);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_MODELS_CONV_BLOCK_H_
