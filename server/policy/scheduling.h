#ifndef RUNCTL_SERVER_POLICY_SCHEDULING_H_
#define RUNCTL_SERVER_POLICY_SCHEDULING_H_

#include <cstdint>
#include <optional>
#include <span>

#include "absl/time/time.h"

namespace runctl::policy {

// The oldest evaluation job that one run has to offer.
struct JobOffer {
  int64_t job = 0;
  // How many of the run's jobs evaluators hold now.
  int held = 0;
  // When one of the run's jobs was last handed out.
  absl::Time served_at;
  int64_t run = 0;
  int priority = 0;
};

// Takes turns between the runs of the highest priority, so that one with a long backlog cannot
// starve the others.
std::optional<int64_t> PickJob(std::span<const JobOffer> offers);

// How long to wait after the given number of consecutive failures, from 1.
absl::Duration RetryDelay(int failures);

}  // namespace runctl::policy

#endif  // RUNCTL_SERVER_POLICY_SCHEDULING_H_
