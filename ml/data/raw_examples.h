#ifndef RUNCTL_ML_DATA_RAW_EXAMPLES_H_
#define RUNCTL_ML_DATA_RAW_EXAMPLES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"

namespace runctl::ml {

// Examples as a reader finds them: not scaled, and with their labels still text.
struct RawExamples {
  struct Label {
    std::string text;
    // Where it first occurs, such as "train.csv:12".
    std::string origin;
    int64_t count = 0;
  };

  std::string path;
  // Of one example.
  std::vector<int64_t> shape;
  // The names of a table's inputs; empty if it has no header.
  std::vector<std::string> columns;
  // The inputs, example after example, are in one of these two.
  std::vector<uint8_t> bytes;
  std::vector<double> numbers;
  // The distinct labels, and each example's index into them.
  std::vector<Label> labels;
  std::vector<int> label_of;
  absl::flat_hash_map<std::string, int> label_index;

  int64_t size() const { return std::ssize(label_of); }
  // The number of inputs of one example.
  int64_t width() const;

  // Gives the next example its label. Returns the label's entry.
  Label& AddLabel(const std::string& text);

  // Reorders the columns, by name, to be those of `first`. InvalidArgument if the inputs differ.
  absl::Status AlignWith(const RawExamples& first);

  // Adds examples that are aligned with these.
  void Append(const RawExamples& more);
};

}  // namespace runctl::ml

#endif  // RUNCTL_ML_DATA_RAW_EXAMPLES_H_
