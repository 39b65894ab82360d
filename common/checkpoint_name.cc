#include "common/checkpoint_name.h"

#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/publish.h"

namespace runctl {

std::optional<CheckpointName> CheckpointName::Parse(std::string_view folder) {
  const std::vector<std::string_view> parts =
      absl::StrSplit(absl::StripSuffix(folder, kUnpublishedSuffix), '-');
  CheckpointName name;
  if (parts.size() != 4 || parts[0] != "step" || !absl::SimpleAtoi(parts[1], &name.step) ||
      parts[2] != "attempt" || !absl::SimpleAtoi(parts[3], &name.attempt)) {
    return std::nullopt;
  }
  return name;
}

std::string CheckpointName::ToString() const {
  return absl::StrFormat("step-%09d-attempt-%d", step, attempt);
}

}  // namespace runctl
