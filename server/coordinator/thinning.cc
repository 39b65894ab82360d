#include "server/coordinator/thinning.h"

#include <algorithm>
#include <cmath>

namespace runctl::server {

void Thinning::Add(const store::Point& point) {
  if (first_.size() <= max_points_) first_.push_back(point);
  last_ = point;
  const int64_t length =
      (std::max<int64_t>(last_step_ - first_[0].step, 0) / std::ssize(stretches_)) + 1;
  // A live series may have grown past `last_step_`.
  Stretch& stretch =
      stretches_[std::min<size_t>((point.step - first_[0].step) / length, stretches_.size() - 1)];
  if (!std::isfinite(point.value)) {
    if (!stretch.not_finite) stretch.not_finite = point;
    return;
  }
  if (!stretch.lowest || point.value < stretch.lowest->value) stretch.lowest = point;
  if (!stretch.highest || point.value > stretch.highest->value) stretch.highest = point;
}

std::vector<store::Point> Thinning::Points() const {
  if (first_.size() <= max_points_) return first_;
  std::vector<store::Point> kept = {first_[0], last_};
  for (const Stretch& stretch : stretches_) {
    for (const auto& point : {stretch.lowest, stretch.highest, stretch.not_finite}) {
      if (point) kept.push_back(*point);
    }
  }
  std::ranges::sort(kept, {}, &store::Point::step);
  kept.erase(std::ranges::unique(kept, {}, &store::Point::step).begin(), kept.end());
  return kept;
}

}  // namespace runctl::server
