// The stored form of consecutive points. It is lossless, and takes 6 bytes for a typical point.
//
// A point is a varint of (step - previous step) * 4 + kind, a zigzag varint of the difference in
// time, and the value: nothing if it repeats the previous one (kind 0), 4 bytes if a float holds it
// exactly (kind 1), else 8 (kind 2), little-endian. The first point follows an all-zero one.

#ifndef RUNCTL_SERVER_STORE_POINT_CODEC_H_
#define RUNCTL_SERVER_STORE_POINT_CODEC_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace runctl::store {

inline constexpr int64_t kMaxStep = int64_t{1} << 53;

struct Point {
  int64_t step = 0;
  int64_t time_ms = 0;
  double value = 0;
};

// Steps do not fall, and lie from 0 to kMaxStep.
std::string EncodePoints(std::span<const Point> points);

// Appends to `points`. Returns false if `bytes` is damaged.
bool DecodePoints(std::string_view bytes, std::vector<Point>& points);

}  // namespace runctl::store

#endif  // RUNCTL_SERVER_STORE_POINT_CODEC_H_
