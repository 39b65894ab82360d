#include "worker/readings.h"

#include <algorithm>
#include <utility>

#include "ATen/ops/cat.h"
#include "ATen/ops/zeros.h"

namespace runctl::worker {
namespace {

void AddScalar(at::Tensor& sum, const at::Tensor& value, double weight) {
  at::Tensor term = value.detach().to(at::kDouble).reshape({});
  if (weight != 1) term = term.mul(weight);
  sum = sum.defined() ? sum.add(term) : term;
}

// `own` in its place among zeros, so that a sum over the replicas gathers them.
at::Tensor AmongZeros(const at::Tensor& own, const Readings::OfBatch& batch, int64_t width,
                      const at::TensorOptions& options) {
  at::Tensor all = at::zeros({std::ssize(batch.rows), width}, options);
  if (batch.count > 0)
    all.narrow(0, batch.first, batch.count)
        .narrow(1, 0, own.numel() / batch.count)
        .copy_(own.reshape({batch.count, -1}));
  return all;
}

}  // namespace

void Readings::Add(OfBatch batch, const Losses& weighted, double share) {
  AddScalar(loss, weighted.total, 1);
  for (const auto& [name, part] : weighted.parts) AddScalar(parts[name], part, share);
  const auto detached = [](const at::Tensor& tensor) {
    return tensor.defined() ? tensor.detach() : tensor;
  };
  batch.outputs = {.logits = detached(batch.outputs.logits),
                   .localization = detached(batch.outputs.localization)};
  batches.push_back(std::move(batch));
}

void Readings::Combine(Group& group, int64_t logits, int64_t tokens) {
  std::vector<at::Tensor*> pieces = {&loss};
  for (auto& [name, part] : parts) pieces.push_back(&part);
  for (OfBatch& batch : batches) {
    for (const auto& [output, width] :
         {std::pair(&batch.outputs.logits, logits), {&batch.outputs.localization, tokens}}) {
      if (!output->defined() || width == 0) continue;
      *output = AmongZeros(*output, batch, width, loss.options());
      pieces.push_back(output);
    }
  }
  std::vector<at::Tensor> flat;
  std::ranges::transform(pieces, std::back_inserter(flat),
                         [](const at::Tensor* piece) { return piece->to(at::kFloat).reshape(-1); });
  const at::Tensor all = at::cat(flat);
  group.Sum(all)();
  for (int64_t offset = 0; at::Tensor* piece : pieces) {
    *piece = all.narrow(0, std::exchange(offset, offset + piece->numel()), piece->numel())
                 .view(piece->sizes());
  }
}

}  // namespace runctl::worker
