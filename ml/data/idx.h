#ifndef RUNCTL_ML_DATA_IDX_H_
#define RUNCTL_ML_DATA_IDX_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "ml/data/raw_examples.h"

namespace runctl::ml {

// Reads a pair of IDX files, the format of MNIST. The inputs have the dimensions (examples,
// values), (examples, height, width) or (examples, channels, height, width); the labels are whole
// numbers.
absl::StatusOr<RawExamples> ReadIdx(const std::string& path, std::string_view contents,
                                    const std::string& labels_path,
                                    std::string_view labels_contents);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_DATA_IDX_H_
