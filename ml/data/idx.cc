#include "ml/data/idx.h"

#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/text.h"

namespace runctl::ml {
namespace {

// The third byte of the file.
enum class Type : uint8_t {
  kByte = 8,
  kInt8 = 9,
  kInt16 = 11,
  kInt32 = 12,
  kFloat = 13,
  kDouble = 14
};

uint64_t BigEndian(std::string_view bytes) {
  uint64_t value = 0;
  for (const char byte : bytes) value = (value << 8) | static_cast<uint8_t>(byte);
  return value;
}

struct Array {
  Type type = Type::kByte;
  size_t element_bytes = 1;
  std::vector<int64_t> dimensions;
  std::string_view data;

  double operator[](size_t index) const {
    const uint64_t bits = BigEndian(data.substr(index * element_bytes, element_bytes));
    switch (type) {
      case Type::kInt8:
        return static_cast<int8_t>(bits);
      case Type::kInt16:
        return static_cast<int16_t>(bits);
      case Type::kInt32:
        return static_cast<int32_t>(bits);
      case Type::kFloat:
        return std::bit_cast<float>(static_cast<uint32_t>(bits));
      case Type::kDouble:
        return std::bit_cast<double>(bits);
      default:
        return static_cast<double>(bits);
    }
  }
};

template <typename... Parts>
absl::Status Problem(const std::string& path, const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(path, ": ", parts...));
}

absl::StatusOr<Array> ParseArray(const std::string& path, std::string_view contents) {
  static const std::map<Type, size_t> kSizes = {{Type::kByte, 1},  {Type::kInt8, 1},
                                                {Type::kInt16, 2}, {Type::kInt32, 4},
                                                {Type::kFloat, 4}, {Type::kDouble, 8}};
  if (contents.size() < 4 || BigEndian(contents.substr(0, 2)) != 0 || contents[3] == 0 ||
      !kSizes.contains(static_cast<Type>(contents[2]))) {
    return Problem(path, "this is not an IDX file; for a table, set data.label instead");
  }
  Array array = {.type = static_cast<Type>(contents[2])};
  array.element_bytes = kSizes.at(array.type);
  const size_t header_bytes = 4 + (4 * BigEndian(contents.substr(3, 1)));
  if (contents.size() < header_bytes) return Problem(path, "the header is cut short");
  auto expected = static_cast<double>(array.element_bytes);  // A double cannot overflow here.
  for (size_t offset = 4; offset < header_bytes; offset += 4) {
    array.dimensions.push_back(static_cast<int64_t>(BigEndian(contents.substr(offset, 4))));
    expected *= static_cast<double>(array.dimensions.back());
  }
  array.data = contents.substr(header_bytes);
  if (expected != static_cast<double>(array.data.size())) {
    return Problem(path, "the header announces ", absl::StrJoin(array.dimensions, "x"),
                   " values, but ", array.data.size(), " bytes follow it");
  }
  if (array.data.empty()) return Problem(path, "the file holds no examples");
  return array;
}

absl::Status AddInputs(const Array& inputs, RawExamples& examples) {
  if (inputs.type == Type::kByte) {
    examples.bytes.assign(inputs.data.begin(), inputs.data.end());
    return absl::OkStatus();
  }
  for (size_t i = 0; i < inputs.data.size() / inputs.element_bytes; ++i) {
    const double value = examples.numbers.emplace_back(inputs[i]);
    if (std::abs(value) <= std::numeric_limits<float>::max()) continue;
    return Problem(examples.path, "example ", (i / examples.width()) + 1, " holds ",
                   ExactNumber(value));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<RawExamples> ReadIdx(const std::string& path, std::string_view contents,
                                    const std::string& labels_path,
                                    std::string_view labels_contents) {
  ABSL_ASSIGN_OR_RETURN(const Array inputs, ParseArray(path, contents));
  ABSL_ASSIGN_OR_RETURN(const Array labels, ParseArray(labels_path, labels_contents));
  if (inputs.dimensions.size() < 2 || inputs.dimensions.size() > 4) {
    return Problem(path, "inputs have 2 to 4 dimensions, but this file has ",
                   inputs.dimensions.size(), "; is it the labels?");
  }
  if (labels.dimensions.size() != 1 || labels.type >= Type::kFloat) {
    return Problem(labels_path, "labels are one list of whole numbers, and this file is not");
  }
  if (labels.dimensions[0] != inputs.dimensions[0]) {
    return Problem(labels_path, absl::StrCat(Count(labels.dimensions[0], "label"), " for the ",
                                             Count(inputs.dimensions[0], "example"), " of ", path));
  }
  RawExamples examples = {.path = path,
                          .shape = {inputs.dimensions.begin() + 1, inputs.dimensions.end()}};
  if (examples.shape.size() == 2) examples.shape.insert(examples.shape.begin(), 1);
  ABSL_RETURN_IF_ERROR(AddInputs(inputs, examples));
  for (int64_t i = 0; i < labels.dimensions[0]; ++i) {
    RawExamples::Label& label = examples.AddLabel(absl::StrCat(static_cast<int64_t>(labels[i])));
    if (label.count == 1) label.origin = absl::StrCat(labels_path, ": example ", i + 1);
  }
  return examples;
}

}  // namespace runctl::ml
