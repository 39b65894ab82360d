#include "server/policy/scheduling.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace runctl::policy {

std::optional<int64_t> PickJob(std::span<const JobOffer> offers) {
  if (offers.empty()) return std::nullopt;
  const auto turn = [](const JobOffer& offer) {
    return std::tuple(-offer.priority, offer.held, offer.served_at, offer.job);
  };
  return std::ranges::min(offers, {}, turn).job;
}

absl::Duration RetryDelay(int failures) {
  return std::min(absl::Milliseconds(250) * std::exp2(failures - 1), absl::Minutes(1));
}

}  // namespace runctl::policy
