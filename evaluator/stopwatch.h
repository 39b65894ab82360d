#ifndef RUNCTL_EVALUATOR_STOPWATCH_H_
#define RUNCTL_EVALUATOR_STOPWATCH_H_

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace runctl::evaluator {

// Times a child that is looked at several times a second. A longer gap means that this process was
// held up, which is not the child's fault.
class Stopwatch {
 public:
  // The time since the last call, or since the start.
  absl::Duration Lap() {
    const absl::Time now = absl::Now();
    return std::min(now - std::exchange(before_, now), absl::Milliseconds(200));
  }

 private:
  absl::Time before_ = absl::Now();
};

}  // namespace runctl::evaluator

#endif  // RUNCTL_EVALUATOR_STOPWATCH_H_
