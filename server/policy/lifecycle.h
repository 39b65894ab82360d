#ifndef RUNCTL_SERVER_POLICY_LIFECYCLE_H_
#define RUNCTL_SERVER_POLICY_LIFECYCLE_H_

#include <cstdint>
#include <string>

#include "runctl/v1/run.pb.h"

namespace runctl::policy {

bool MayTransition(v1::RunState from, v1::RunState to);

// Succeeded, failed or cancelled.
bool HasEnded(v1::RunState state);

// Queued, running or paused.
bool MayStillTrain(v1::RunState state);

// One way in which a run may end, at a step.
struct Ending {
  int64_t step = 0;
  // Unspecified for failures other than divergence, and if the trainer just had no more to give.
  v1::StopReason reason = v1::STOP_REASON_UNSPECIFIED;
  // Not empty if the run fails.
  std::string error;

  bool failed() const { return !error.empty(); }
  bool operator==(const Ending&) const = default;
};

// Such as "stopped early at step 500".
std::string Describe(const Ending& ending);

}  // namespace runctl::policy

#endif  // RUNCTL_SERVER_POLICY_LIFECYCLE_H_
