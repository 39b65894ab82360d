#ifndef RUNCTL_ML_DATA_EXAMPLES_H_
#define RUNCTL_ML_DATA_EXAMPLES_H_

#include <cstdint>
#include <span>
#include <vector>

namespace runctl::ml {

// One split, ready for a model.
struct Examples {
  // Of one example.
  std::vector<int64_t> shape;
  // The inputs, example after example, are in one of these two. Bytes stay bytes to save memory.
  std::vector<uint8_t> bytes;
  std::vector<float> values;
  // Class numbers.
  std::vector<int64_t> labels;

  int64_t size() const { return std::ssize(labels); }

  // Writes the inputs of the given examples to `out`, one after the other; bytes divided by 255.
  void Gather(std::span<const int64_t> indices, std::span<float> out) const;
};

}  // namespace runctl::ml

#endif  // RUNCTL_ML_DATA_EXAMPLES_H_
