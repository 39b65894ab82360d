// IDX, the format of MNIST.

#ifndef RUNCTL_ML_DATA_READERS_IDX_H_
#define RUNCTL_ML_DATA_READERS_IDX_H_

#include <string>
#include <string_view>

#include "ml/data/mapping.h"
#include "ml/data/readers/source.h"

namespace runctl::ml {

bool IsIdx(std::string_view bytes);
SourceOr OpenIdx(const std::string& path, const Mapping& file, const ReadOptions& options);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_DATA_READERS_IDX_H_
