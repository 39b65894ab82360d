#include "worker/group/reducer.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "ATen/ops/cat.h"
#include "ATen/ops/empty_like.h"
#include "ATen/ops/zeros.h"
#include "c10/core/GradMode.h"

namespace runctl::worker {
namespace {

// A small first bucket gets the network busy early.
constexpr size_t kFirstBucketBytes = size_t{1} << 20;
constexpr size_t kBucketBytes = size_t{16} << 20;

}  // namespace

Reducer::Reducer(Group& group, std::span<const at::Tensor> parameters) : group_(group) {
  // Gradients come roughly in the reverse order of the parameters.
  std::vector<int64_t> sizes;
  std::vector<int64_t> offsets;
  for (const at::Tensor& parameter : std::views::reverse(parameters)) {
    if (sizes.empty() || slots_.back().parameter.dtype() != parameter.dtype() ||
        sizes.back() * parameter.itemsize() >=
            (sizes.size() == 1 ? kFirstBucketBytes : kBucketBytes))
      sizes.push_back(0);
    slots_.push_back({.parameter = parameter, .bucket = sizes.size() - 1});
    offsets.push_back(std::exchange(sizes.back(), sizes.back() + parameter.numel()));
  }
  buckets_.resize(sizes.size());
  for (size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = slots_[i];
    Bucket& bucket = buckets_[slot.bucket];
    if (bucket.slots++ == 0)
      bucket.values = at::zeros({sizes[slot.bucket]}, slot.parameter.options());
    // The fused optimizers need a gradient laid out as its parameter is.
    slot.sum = bucket.values.as_strided(slot.parameter.sizes(),
                                        at::empty_like(slot.parameter).strides(), offsets[i]);
    slot.parameter.register_hook([this, &slot](const at::Tensor& gradient) {
      if (listening_) Fill(slot, gradient);
    });
  }
}

void Reducer::Backward(const at::Tensor& loss) {
  listening_ = true;
  loss.backward();
  listening_ = false;
  for (Slot& slot : slots_) {
    if (!slot.filled) Fill(slot, at::Tensor());
  }
}

void Reducer::Finish() {
  for (const Group::Pending& wait : std::exchange(started_, {})) wait();
  for (Bucket& bucket : buckets_) bucket.filled = 0;
  for (Slot& slot : slots_) {
    slot.parameter.mutable_grad() = slot.sum;
    slot.filled = false;
  }
}

void Reducer::Fill(Slot& slot, const at::Tensor& gradient) {
  if (std::exchange(slot.filled, true))
    throw std::runtime_error(
        "train.replicas needs one gradient for each parameter in a backward pass");
  const c10::NoGradGuard no_grad;
  gradient.defined() ? slot.sum.copy_(gradient.to_dense()) : slot.sum.zero_();
  // Of the update's earlier batches.
  if (slot.parameter.grad().defined()) slot.sum.add_(slot.parameter.grad());
  ++buckets_[slot.bucket].filled;
  for (size_t next = started_.size();
       next < buckets_.size() && buckets_[next].filled == buckets_[next].slots; ++next)
    started_.push_back(group_.Sum(buckets_[next].values));
}

void ShareBuffers(Group& group, std::span<const at::Tensor> buffers) {
  const c10::NoGradGuard no_grad;
  std::map<at::ScalarType, std::vector<at::Tensor>> by_type;
  for (const at::Tensor& buffer : buffers) by_type[buffer.scalar_type()].push_back(buffer);
  for (const auto& [type, tensors] : by_type) {
    std::vector<at::Tensor> flat;
    std::ranges::transform(tensors, std::back_inserter(flat),
                           [](const at::Tensor& tensor) { return tensor.reshape(-1); });
    const at::Tensor all = at::cat(flat);
    group.Broadcast(all)();
    for (int64_t offset = 0; const at::Tensor& tensor : tensors) {
      tensor.copy_(all.narrow(0, std::exchange(offset, offset + tensor.numel()), tensor.numel())
                       .view(tensor.sizes()));
    }
  }
}

}  // namespace runctl::worker
