#ifndef RUNCTL_ML_MODELS_DENSE_BLOCK_H_
#define RUNCTL_ML_MODELS_DENSE_BLOCK_H_

#include "ATen/core/Tensor.h"

namespace runctl::ml {

// A Linear and a ReLU, on [examples, features].
at::Tensor DenseBlock(const at::Tensor& inputs, const at::Tensor& weight, const at::Tensor& bias);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_MODELS_DENSE_BLOCK_H_
