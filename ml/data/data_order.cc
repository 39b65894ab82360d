#include "ml/data/data_order.h"

#include <algorithm>
#include <numeric>

#include "ml/random.h"

namespace runctl::ml {

std::span<const int64_t> DataOrder::Batch(int64_t examples_seen, int64_t batch_size) {
  const int64_t size = std::ssize(order_);
  if (epoch_ != examples_seen / size) {
    epoch_ = examples_seen / size;
    std::iota(order_.begin(), order_.end(), 0);
    Random(seed_, Purpose::kDataOrder, epoch_).Shuffle(order_);
  }
  const int64_t offset = examples_seen % size;
  return std::span(order_).subspan(offset, std::min(batch_size, size - offset));
}

int64_t DataOrder::BatchesUntil(int64_t epochs, int64_t examples_seen, int64_t batch_size) const {
  const int64_t size = std::ssize(order_);
  const auto batches = [&](int64_t examples) { return (examples + batch_size - 1) / batch_size; };
  const int64_t later_epochs = epochs - (examples_seen / size) - 1;
  if (later_epochs < 0) return 0;
  return batches(size - (examples_seen % size)) + (later_epochs * batches(size));
}

}  // namespace runctl::ml
