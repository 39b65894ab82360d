// A loss that couples the examples of a batch: each is drawn to the others of its class.

#include <runctl/plugin.h>
#include <torch/nn/modules/linear.h>

namespace {

class Embedder : public torch::nn::Module {
 public:
  explicit Embedder(const runctl::Context& context)
      : hidden_(register_module("hidden", torch::nn::Linear(context.shape[0], 64))),
        embed_(register_module("embed", torch::nn::Linear(64, 16))),
        probe_(register_module("probe", torch::nn::Linear(16, context.outputs()))) {}

  runctl::Outputs forward(const runctl::Batch& batch) {
    const at::Tensor embedding = embed_(hidden_(batch.inputs).relu());
    // The probe shows how good the embedding is, without shaping it.
    return {.logits = probe_(embedding.detach()),
            .others = {{"embedding", embedding / embedding.norm(2, 1, true)}}};
  }

 private:
  torch::nn::Linear hidden_;
  torch::nn::Linear embed_;
  torch::nn::Linear probe_;
};

at::Tensor Contrast(const at::Tensor& embedding, const at::Tensor& targets, double temperature) {
  const at::Tensor itself = torch::eye(targets.size(0), torch::kBool);
  const at::Tensor alike = targets.unsqueeze(0).eq(targets.unsqueeze(1)).masked_fill(itself, false);
  const at::Tensor log_chance =
      (embedding.mm(embedding.t()) / temperature).masked_fill(itself, -1e9).log_softmax(1);
  return -((log_chance * alike).sum(1) / alike.sum(1).clamp_min(1)).mean();
}

}  // namespace

RUNCTL_PLUGIN(registry) {
  registry.AddModule<Embedder>("embedder");
  registry.losses["contrastive"] = [](const runctl::Context& context) {
    const double temperature = context.params.Get("temperature", 0.2);
    return [temperature](const runctl::Outputs& outputs, const runctl::Batch& batch) {
      const at::Tensor contrast =
          Contrast(outputs.others.at("embedding"), batch.targets, temperature);
      const at::Tensor probe = torch::cross_entropy_loss(outputs.logits, batch.targets);
      return runctl::Losses{.total = contrast + probe,
                            .parts = {{"contrast", contrast}, {"probe", probe}}};
    };
  };
}
