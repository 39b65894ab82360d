// The safetensors format, for float32: the header's length as 8 little-endian bytes, a JSON header,
// and the tensors' bytes.

#ifndef RUNCTL_ML_CHECKPOINT_SAFETENSORS_H_
#define RUNCTL_ML_CHECKPOINT_SAFETENSORS_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace runctl::ml {

// A copy of a float32 tensor, in row-major order.
struct TensorData {
  std::vector<int64_t> shape;
  std::string bytes;

  bool operator==(const TensorData&) const = default;
};

using StateDict = std::map<std::string, TensorData>;

// What precedes the tensors' bytes, which follow in the order of their names. Equal states give
// equal files.
std::string SafetensorsHeader(const StateDict& state);

// DataLoss if `file` is malformed.
absl::StatusOr<StateDict> ParseSafetensors(std::string_view file);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_CHECKPOINT_SAFETENSORS_H_
