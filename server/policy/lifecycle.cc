#include "server/policy/lifecycle.h"

namespace runctl::policy {

bool MayTransition(v1::RunState from, v1::RunState to) {
  if (from == to) return false;
  switch (to) {
    case v1::RUN_STATE_QUEUED:
      return from != v1::RUN_STATE_CANCELLED;
    case v1::RUN_STATE_RUNNING:
      return from == v1::RUN_STATE_QUEUED;
    case v1::RUN_STATE_FINISHING:
      return MayStillTrain(from);
    case v1::RUN_STATE_SUCCEEDED:
    case v1::RUN_STATE_FAILED:
      return from == v1::RUN_STATE_FINISHING;
    case v1::RUN_STATE_PAUSED:
    case v1::RUN_STATE_CANCELLED:
      return !HasEnded(from);
    default:
      return false;
  }
}

bool HasEnded(v1::RunState state) {
  return state == v1::RUN_STATE_SUCCEEDED || state == v1::RUN_STATE_FAILED ||
         state == v1::RUN_STATE_CANCELLED;
}

bool MayStillTrain(v1::RunState state) {
  return state == v1::RUN_STATE_QUEUED || state == v1::RUN_STATE_RUNNING ||
         state == v1::RUN_STATE_PAUSED;
}

}  // namespace runctl::policy
