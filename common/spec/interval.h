// The spec's two small languages: durations ("1h30m") and intervals ("0.5 epochs").

#ifndef RUNCTL_COMMON_SPEC_INTERVAL_H_
#define RUNCTL_COMMON_SPEC_INTERVAL_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace runctl {

// Reads "250ms", "90s", "10m", "1h30m" or "7d". The result is finite and not negative.
absl::StatusOr<absl::Duration> ParseDuration(std::string_view text);

// A duration from a valid spec; infinite if the key is not set.
absl::Duration DurationOrInfinite(std::string_view text);

// How long a process may show no sign of life. While it starts up it gets extra time, because it
// cannot give any until its libraries are loaded.
absl::Duration StallLimit(std::string_view stall_timeout, bool starting_up);

// How far training has come, in each unit that an interval can have.
struct Progress {
  int64_t steps = 0;
  double epochs = 0;
  double seconds = 0;
};

// A grid of evenly spaced points in steps, epochs or training time.
class Interval {
 public:
  static absl::StatusOr<Interval> Parse(std::string_view text);

  // Whether the step from `before` to `after` reached or passed a point of the grid.
  bool Crossed(const Progress& before, const Progress& after) const;

  // Its length, to the nearest step but at least one. Nothing if it is in time.
  std::optional<int64_t> InSteps(int64_t steps_per_epoch) const;

 private:
  enum class Unit : uint8_t { kSteps, kEpochs, kSeconds };

  Interval(Unit unit, double length) : unit_(unit), length_(length) {}

  double PointsReached(const Progress& progress) const;

  Unit unit_;
  double length_;
};

// The steps in an interval of steps or epochs, or in a fraction ("0.1", "10%") of `horizon` steps.
absl::StatusOr<int64_t> SpanInSteps(std::string_view text, int64_t steps_per_epoch,
                                    int64_t horizon);
bool IsFraction(std::string_view span);

}  // namespace runctl

#endif  // RUNCTL_COMMON_SPEC_INTERVAL_H_
