#ifndef RUNCTL_ML_DATA_SPLITS_H_
#define RUNCTL_ML_DATA_SPLITS_H_

#include <cstdint>
#include <span>
#include <vector>

namespace runctl::ml {

// Indices of examples, each list in rising order.
struct Partition {
  std::vector<int64_t> train;
  std::vector<int64_t> valid;
  std::vector<int64_t> test;
};

// Holds out the given shares of each class, chosen by `seed`. Every class keeps an example to train
// on, and the test split does not depend on `valid_fraction`.
Partition HoldOut(std::span<const int64_t> labels, double valid_fraction, double test_fraction,
                  int64_t seed);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_DATA_SPLITS_H_
