#include "server/policy/retention.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <span>

namespace runctl::policy {

std::vector<int64_t> Expendable(const Holdings& holdings) {
  const std::span<const int64_t> stored = holdings.stored;
  const std::span<const int64_t> ranked = holdings.ranked;
  const std::span<const int64_t> decided(
      stored.begin(), holdings.first_pending
                          ? std::ranges::lower_bound(stored, *holdings.first_pending)
                          : stored.end());

  std::set<int64_t> kept;
  const auto keep_last = [&](std::span<const int64_t> steps, size_t count) {
    for (const int64_t step : steps.last(std::min(count, steps.size()))) kept.insert(step);
  };
  keep_last(stored, holdings.run_has_ended ? 1 : 2);
  keep_last(decided, holdings.keep_last);

  size_t best = std::max(holdings.keep_best, 1);
  // Extending the run withdraws a verdict off the grid, and the runner-up is then the best again.
  if (!ranked.empty() && ranked.front() == holdings.off_grid) best = std::max<size_t>(best, 2);
  for (const int64_t step : ranked.first(std::min(best, ranked.size()))) kept.insert(step);

  std::vector<int64_t> expendable;
  std::ranges::set_difference(decided, kept, std::back_inserter(expendable));
  return expendable;
}

}  // namespace runctl::policy
