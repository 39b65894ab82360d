#include "server/store/point_codec.h"

#include <bit>

#include "google/protobuf/io/coded_stream.h"

namespace runctl::store {
namespace {

constexpr uint64_t kRepeated = 0;
constexpr uint64_t kFloat = 1;
constexpr uint64_t kDouble = 2;
// Two varints and a double.
constexpr size_t kLongestPoint = 28;

bool SameBits(double a, double b) {
  return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b);
}

uint64_t ValueKind(double value, double previous) {
  if (SameBits(value, previous)) return kRepeated;
  return SameBits(value, static_cast<float>(value)) ? kFloat : kDouble;
}

// Differences are unsigned so that any two times have one.
uint64_t ZigZag(uint64_t difference) { return (difference << 1) ^ -(difference >> 63); }
uint64_t UnZigZag(uint64_t code) { return (code >> 1) ^ -(code & 1); }

bool ReadValue(google::protobuf::io::CodedInputStream& in, uint64_t kind, double& value) {
  if (uint32_t bits = 0; kind == kFloat && in.ReadLittleEndian32(&bits)) {
    value = std::bit_cast<float>(bits);
    return true;
  }
  if (uint64_t bits = 0; kind == kDouble && in.ReadLittleEndian64(&bits)) {
    value = std::bit_cast<double>(bits);
    return true;
  }
  return kind == kRepeated;
}

}  // namespace

std::string EncodePoints(std::span<const Point> points) {
  using Out = google::protobuf::io::CodedOutputStream;
  std::string bytes(points.size() * kLongestPoint, '\0');
  auto* const start = reinterpret_cast<uint8_t*>(bytes.data());
  uint8_t* out = start;
  Point previous;
  for (const Point& point : points) {
    const uint64_t kind = ValueKind(point.value, previous.value);
    out = Out::WriteVarint64ToArray((static_cast<uint64_t>(point.step - previous.step) << 2) | kind,
                                    out);
    out = Out::WriteVarint64ToArray(ZigZag(static_cast<uint64_t>(point.time_ms) - previous.time_ms),
                                    out);
    if (kind == kFloat) {
      out = Out::WriteLittleEndian32ToArray(
          std::bit_cast<uint32_t>(static_cast<float>(point.value)), out);
    } else if (kind == kDouble) {
      out = Out::WriteLittleEndian64ToArray(std::bit_cast<uint64_t>(point.value), out);
    }
    previous = point;
  }
  bytes.resize(out - start);
  return bytes;
}

bool DecodePoints(std::string_view bytes, std::vector<Point>& points) {
  google::protobuf::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(bytes.data()),
                                            static_cast<int>(bytes.size()));
  Point point;
  while (in.BytesUntilLimit() > 0) {
    uint64_t head = 0;
    uint64_t time = 0;
    if (!in.ReadVarint64(&head) || !in.ReadVarint64(&time) ||
        !ReadValue(in, head & 3, point.value)) {
      return false;
    }
    point.step += static_cast<int64_t>(head >> 2);
    point.time_ms = static_cast<int64_t>(point.time_ms + UnZigZag(time));
    if (point.step > kMaxStep) return false;
    points.push_back(point);
  }
  return true;
}

}  // namespace runctl::store
