// A sequence model that classifies a text, and points at the token that decides its class.

#include <runctl/plugin.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/embedding.h>
#include <torch/nn/modules/linear.h>

namespace {

constexpr int64_t kWidth = 64;

class Pointer : public torch::nn::Module {
 public:
  // Padding is embedded as zeros, like the space beyond the ends, so it changes no prediction.
  explicit Pointer(const runctl::Context& context)
      : embed_(register_module(
            "embed", torch::nn::Embedding(
                         torch::nn::EmbeddingOptions(context.vocabulary_size, 16).padding_idx(0)))),
        mix_(register_module(
            "mix", torch::nn::Conv1d(torch::nn::Conv1dOptions(16, kWidth, 5).padding(2)))),
        point_(register_module("point", torch::nn::Linear(kWidth, 1))),
        classify_(register_module("classify", torch::nn::Linear(kWidth, context.outputs()))) {}

  runctl::Outputs forward(const runctl::Batch& batch) {
    const at::Tensor padding = batch.inputs.eq(0);
    const at::Tensor features = mix_(embed_(batch.inputs).transpose(1, 2)).transpose(1, 2).relu();
    return {.logits = classify_(features.masked_fill(padding.unsqueeze(2), 0).amax(1)),
            .localization = point_(features).squeeze(2).masked_fill(padding, -1e9)};
  }

 private:
  torch::nn::Embedding embed_;
  torch::nn::Conv1d mix_;
  torch::nn::Linear point_;
  torch::nn::Linear classify_;
};

runctl::Losses ClassifyAndPoint(const runctl::Outputs& outputs, const runctl::Batch& batch) {
  const at::Tensor classify = torch::cross_entropy_loss(outputs.logits, batch.targets);
  // An example without a target position adds nothing.
  const at::Tensor point = -(outputs.localization.log_softmax(1) * batch.positions).sum(1).mean();
  return {.total = classify + point, .parts = {{"classify", classify}, {"point", point}}};
}

}  // namespace

RUNCTL_PLUGIN(registry) {
  registry.AddModule<Pointer>("pointer");
  registry.losses["classify_and_point"] = [](const runctl::Context&) { return ClassifyAndPoint; };
}
