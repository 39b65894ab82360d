#ifndef RUNCTL_SERVER_COORDINATOR_THINNING_H_
#define RUNCTL_SERVER_COORDINATOR_THINNING_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "server/store/point_codec.h"

namespace runctl::server {

// Reduces a series to few enough points to plot, without losing a spike: it keeps both ends and, of
// each equal stretch of steps, the lowest, the highest and the first that is not finite.
class Thinning {
 public:
  static constexpr int kFewest = 5;
  static constexpr int kMost = 30'000;

  Thinning(int max_points, int64_t last_step)
      : max_points_(max_points), last_step_(last_step), stretches_((max_points - 2) / 3) {}

  // In step order.
  void Add(const store::Point& point);

  // All of them, if they are no more than `max_points`.
  std::vector<store::Point> Points() const;

 private:
  struct Stretch {
    std::optional<store::Point> lowest;
    std::optional<store::Point> highest;
    std::optional<store::Point> not_finite;
  };

  size_t max_points_;
  int64_t last_step_;
  std::vector<Stretch> stretches_;
  // One more than `max_points_` at most.
  std::vector<store::Point> first_;
  store::Point last_;
};

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_COORDINATOR_THINNING_H_
