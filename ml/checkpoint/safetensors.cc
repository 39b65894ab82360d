#include "ml/checkpoint/safetensors.h"

#include <array>
#include <bit>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "common/text.h"
#include "nlohmann/json.hpp"

namespace runctl::ml {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr size_t kLengthBytes = sizeof(uint64_t);

}  // namespace

std::string SafetensorsHeader(const StateDict& state) {
  nlohmann::json header = nlohmann::json::object();
  size_t offset = 0;
  for (const auto& [name, tensor] : state) {
    header[name] = {{"dtype", "F32"},
                    {"shape", tensor.shape},
                    {"data_offsets", {offset, offset + tensor.bytes.size()}}};
    offset += tensor.bytes.size();
  }
  std::string text = header.dump();
  text.append((kLengthBytes - (text.size() % kLengthBytes)) % kLengthBytes,
              ' ');  // Aligns the data.
  const auto length = std::bit_cast<std::array<char, kLengthBytes>>(uint64_t{text.size()});
  return std::string(length.begin(), length.end()) + text;
}

absl::StatusOr<StateDict> ParseSafetensors(std::string_view file) {
  uint64_t length = 0;
  if (file.size() >= kLengthBytes) std::memcpy(&length, file.data(), kLengthBytes);
  if (file.size() < kLengthBytes || length > file.size() - kLengthBytes) {
    return absl::DataLossError("the safetensors header is cut short");
  }
  const std::string_view data = file.substr(kLengthBytes + length);
  StateDict state;
  try {
    const auto header = nlohmann::json::parse(file.substr(kLengthBytes, length));
    for (const auto& [name, entry] : header.items()) {
      if (name == "__metadata__") continue;
      const auto shape = entry.at("shape").get<std::vector<int64_t>>();
      const auto [begin, end] = entry.at("data_offsets").get<std::array<uint64_t, 2>>();
      double bytes = sizeof(float);  // A double cannot overflow here.
      for (const int64_t size : shape) bytes *= static_cast<double>(size);
      if (entry.at("dtype") != "F32" || begin > end || end > data.size() ||
          bytes != static_cast<double>(end - begin)) {
        return absl::DataLossError(absl::StrCat(Quote(name), " is not a whole float32 tensor"));
      }
      state[name] = {.shape = shape, .bytes = std::string(data.substr(begin, end - begin))};
    }
  } catch (const nlohmann::json::exception& error) {
    return absl::DataLossError(absl::StrCat("the safetensors header is malformed: ", error.what()));
  }
  return state;
}

}  // namespace runctl::ml
