// A 3x3 convolution of very few channels, pooled at once. Such a layer has little to compute, and
// libtorch spends its time on writing the unpooled values and reading them back.

#ifndef RUNCTL_ML_MODELS_THIN_CONV_H_
#define RUNCTL_ML_MODELS_THIN_CONV_H_

#include <cstdint>

namespace runctl::ml {

// All arrays are contiguous. Weights are [3, 3, channels, filters]. Outputs, their gradient and
// winners are [images, height / 2, width / 2, filters]; a winner is the number of the pixel that
// pooling took.
struct ThinConv {
  static bool Fits(int64_t channels, int64_t filters);

  void ConvolveAndPool(const float* weight, const float* bias, float* outputs,
                       int64_t* winners) const;
  void AddWeightGradient(const float* gradient, const int64_t* winners,
                         float* weight_gradient) const;

  int64_t images = 0;
  int64_t height = 0;
  int64_t width = 0;
  int64_t channels = 0;
  int64_t filters = 0;
  // [images, height + 2, width + 2, channels]
  const float* padded_input = nullptr;
};

}  // namespace runctl::ml

#endif  // RUNCTL_ML_MODELS_THIN_CONV_H_
