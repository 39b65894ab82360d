// NumPy's files: .npy for one array, and .npz for a zip archive of them.

#ifndef RUNCTL_ML_DATA_READERS_NPY_H_
#define RUNCTL_ML_DATA_READERS_NPY_H_

#include <string>
#include <string_view>

#include "ml/data/mapping.h"
#include "ml/data/readers/source.h"

namespace runctl::ml {

bool IsNpy(std::string_view bytes);
SourceOr OpenNpy(const std::string& path, const Mapping& file, const ReadOptions& options);
SourceOr OpenNpz(const std::string& path, const Mapping& file, const ReadOptions& options);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_DATA_READERS_NPY_H_
