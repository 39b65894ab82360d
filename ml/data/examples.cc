#include "ml/data/examples.h"

#include <algorithm>

namespace runctl::ml {

void Examples::Gather(std::span<const int64_t> indices, std::span<float> out) const {
  const size_t width = out.size() / indices.size();
  auto next = out.begin();
  for (const int64_t index : indices) {
    if (bytes.empty()) {
      next = std::ranges::copy(std::span(values).subspan(index * width, width), next).out;
    } else {
      const auto scale = [](uint8_t byte) { return static_cast<float>(byte) / 255; };
      next =
          std::ranges::transform(std::span(bytes).subspan(index * width, width), next, scale).out;
    }
  }
}

}  // namespace runctl::ml
