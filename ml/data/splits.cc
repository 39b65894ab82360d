#include "ml/data/splits.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "ml/random.h"

namespace runctl::ml {

Partition HoldOut(std::span<const int64_t> labels, double valid_fraction, double test_fraction,
                  int64_t seed) {
  std::map<int64_t, std::vector<int64_t>> by_class;
  for (int64_t i = 0; i < std::ssize(labels); ++i) by_class[labels[i]].push_back(i);

  Partition partition;
  double seen = 0;
  for (auto& [label, members] : by_class) {
    Random(seed, Purpose::kSplit, label).Shuffle(members);
    seen += static_cast<double>(members.size());
    // Rounding the running total keeps many small classes from all rounding down.
    const auto fill = [&](std::vector<int64_t>& split, double fraction) {
      for (; std::ssize(split) < std::llround(fraction * seen) && members.size() > 1;
           members.pop_back()) {
        split.push_back(members.back());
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
