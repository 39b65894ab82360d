#include "ml/data/splits.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "ml/random.h"

namespace runctl::ml {

Partition HoldOut(std::span<const int64_t> labels, double valid_fraction, double test_fraction,
                  int64_t seed) {
  std::map<int64_t, std::vector<int64_t>> by_class;
  for (int64_t i = 0; i < std::ssize(labels); ++i) by_class[labels[i]].push_back(i);

  Partition partition;
  double seen = 0;
  for (auto& entry : by_class) {
    std::vector<int64_t>& members = entry.second;
    Random(seed, Purpose::kSplit, entry.first).Shuffle(members);
    seen += static_cast<double>(members.size());
    // Rounding the running total keeps many small classes from all rounding down.
    const auto fill = [&](std::vector<int64_t>& split, double fraction) {
      const int64_t wanted = std::llround(fraction * seen);
      while (std::cmp_less(split.size(), wanted) && members.size() > 1) {
        split.push_back(members.back());
        members.pop_back();
      }
    };
    fill(partition.test, test_fraction);
    fill(partition.valid, valid_fraction);
    partition.train.insert(partition.train.end(), members.begin(), members.end());
  }
  for (auto* split : {&partition.train, &partition.valid, &partition.test})
    std::ranges::sort(*split);
  return partition;
}

}  // namespace runctl::ml
