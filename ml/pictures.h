#ifndef RUNCTL_ML_PICTURES_H_
#define RUNCTL_ML_PICTURES_H_

#include <optional>

#include "ATen/core/Tensor.h"
#include "runctl/v1/checkpoint.pb.h"

namespace runctl::ml {

// The first few of a model's `images` side by side, thinned if they are large. Nothing unless they
// are in grey or in RGB.
std::optional<v1::Picture> PictureOf(const at::Tensor& images);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_PICTURES_H_
