// A model and a metric of a user's own.

#include <runctl/plugin.h>
#include <torch/nn/modules/dropout.h>
#include <torch/nn/modules/linear.h>

namespace {

class Gated : public torch::nn::Module {
 public:
  explicit Gated(const runctl::Context& context) {
    const int64_t width = context.params.Get("width", 64);
    widen_ = register_module("widen", torch::nn::Linear(context.shape[0], 2 * width));
    dropout_ = register_module("dropout", torch::nn::Dropout(0.2));
    output_ = register_module("output", torch::nn::Linear(width, context.outputs()));
  }

  runctl::Outputs forward(const runctl::Batch& batch) {
    return {.logits = output_(dropout_(torch::glu(widen_(batch.inputs))))};
  }

 private:
  torch::nn::Linear widen_ = nullptr;
  torch::nn::Dropout dropout_ = nullptr;
  torch::nn::Linear output_ = nullptr;
};

// The mean lead of the highest probability over the second.
class Margin : public runctl::Metric {
 public:
  void Add(const runctl::Outputs& outputs, const runctl::Batch& /*batch*/) override {
    const at::Tensor top = std::get<0>(outputs.logits.softmax(1).topk(2));
    sum_ += (top.select(1, 0) - top.select(1, 1)).sum().item<double>();
    examples_ += static_cast<double>(top.size(0));
  }

  double Compute() const override { return sum_ / examples_; }

 private:
  double sum_ = 0;
  double examples_ = 0;
};

}  // namespace

RUNCTL_PLUGIN(registry) {
  registry.AddModule<Gated>("gated");
  registry.metrics["margin"] = [](const runctl::Context&) { return std::make_unique<Margin>(); };
}
