#include "ml/tensors.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "ATen/ops/empty.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace runctl::ml {

at::Tensor NamedTensors::Add(std::string name, at::Tensor tensor) {
  names.push_back(std::move(name));
  return tensors.emplace_back(std::move(tensor));
}

StateDict CopyState(const NamedTensors& from) {
  StateDict state;
  for (size_t i = 0; i < from.names.size(); ++i) {
    const at::Tensor tensor = from.tensors[i].detach().cpu().contiguous();
    state[from.names[i]] = {
        .shape = tensor.sizes().vec(),
        .bytes = std::string(static_cast<const char*>(tensor.const_data_ptr()), tensor.nbytes())};
  }
  return state;
}

absl::Status LoadState(const StateDict& from, const NamedTensors& to) {
  if (from.size() != to.names.size()) {
    return absl::FailedPreconditionError(
        absl::StrCat("the checkpoint has ", from.size(), " tensors, not ", to.names.size()));
  }
  for (size_t i = 0; i < to.names.size(); ++i) {
    const at::IntArrayRef shape = to.tensors[i].sizes();
    const auto saved = from.find(to.names[i]);
    if (saved == from.end() || !shape.equals(saved->second.shape)) {
      return absl::FailedPreconditionError(absl::StrCat("the checkpoint has no ", to.names[i],
                                                        " of shape ", absl::StrJoin(shape, "x")));
    }
    const at::Tensor staged = at::empty(shape, at::kFloat);
    std::memcpy(staged.mutable_data_ptr(), saved->second.bytes.data(), staged.nbytes());
    to.tensors[i].detach().copy_(staged);
  }
  return absl::OkStatus();
}

at::Tensor GatherInputs(const Examples& examples, std::span<const int64_t> indices) {
  std::vector<int64_t> shape = {std::ssize(indices)};
  shape.insert(shape.end(), examples.shape.begin(), examples.shape.end());
  at::Tensor inputs = at::empty(shape, at::kFloat);
  examples.Gather(indices, std::span(inputs.mutable_data_ptr<float>(), inputs.numel()));
  return inputs;
}

at::Tensor GatherLabels(const Examples& examples, std::span<const int64_t> indices) {
  at::Tensor labels = at::empty({std::ssize(indices)}, at::kLong);
  std::ranges::transform(indices, labels.mutable_data_ptr<int64_t>(),
                         [&](int64_t index) { return examples.labels[index]; });
  return labels;
}

}  // namespace runctl::ml
