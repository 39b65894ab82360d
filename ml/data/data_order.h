#ifndef RUNCTL_ML_DATA_DATA_ORDER_H_
#define RUNCTL_ML_DATA_DATA_ORDER_H_

#include <cstdint>
#include <span>
#include <vector>

namespace runctl::ml {

// The order of training examples, as a function of the seed and of how many were seen so far.
class DataOrder {
 public:
  DataOrder(int64_t seed, int64_t examples) : seed_(seed), order_(examples) {}

  // The batch that follows `examples_seen`. It ends with the epoch, so it may be short. Valid until
  // the next call.
  std::span<const int64_t> Batch(int64_t examples_seen, int64_t batch_size);

  // How many batches lead from `examples_seen` to the end of epoch number `epochs`.
  int64_t BatchesUntil(int64_t epochs, int64_t examples_seen, int64_t batch_size) const;

 private:
  int64_t seed_;
  // The epoch that `order_` is for.
  int64_t epoch_ = -1;
  std::vector<int64_t> order_;
};

}  // namespace runctl::ml

#endif  // RUNCTL_ML_DATA_DATA_ORDER_H_
