// A plug-in with one of each kind of part, and some that are broken.

#include <cstdint>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "ATen/ops/cross_entropy_loss.h"
#include "ATen/ops/dropout.h"
#include "ATen/ops/linear.h"
#include "ATen/ops/mse_loss.h"
#include "ATen/ops/randn.h"
#include "ATen/ops/randn_like.h"
#include "ATen/ops/zeros.h"
#include "runctl/plugin.h"

namespace runctl {
namespace {

// An autoencoder with tied weights, a classifier on its code, a buffer and an unused parameter.
class Coder final : public Model {
 public:
  explicit Coder(const Context& context) : dropout_(context.params.Get("dropout", 0.0)) {
    // Opening a pipe blocks.
    const std::ifstream gate(context.params.Get<std::string>("gate", ""));
    const int64_t outputs = context.params.Get("outputs", context.outputs());
    code_ = parameters_.Add("code", at::randn({16, context.shape[0]}).div(8).requires_grad_());
    parameters_.Add("decode", code_);
    output_ = parameters_.Add("output", at::randn({outputs, 16}).div(4).requires_grad_());
    parameters_.Add("unused", at::zeros({1}).requires_grad_());
  }

  Outputs Forward(const Batch& batch, Phase phase) override {
    if (phase == Phase::kTraining) seen_.add_(batch.inputs.size(0));
    const at::Tensor code =
        at::dropout(at::linear(batch.inputs, code_).tanh(), dropout_, phase == Phase::kTraining);
    return {.logits = at::linear(code, output_),
            .images = batch.inputs.view({batch.inputs.size(0), 1, 8, -1}),
            .others = {{"copy", code.mm(code_)}}};
  }

  NamedTensors Parameters() const override { return parameters_; }
  NamedTensors Buffers() const override { return {.names = {"seen"}, .tensors = {seen_}}; }

 private:
  double dropout_;
  NamedTensors parameters_;
  at::Tensor code_;
  at::Tensor output_;
  at::Tensor seen_ = at::zeros({}, at::kLong);
};

Losses CopyAndClassify(const Outputs& outputs, const Batch& batch) {
  const at::Tensor copy = at::mse_loss(outputs.others.at("copy"), batch.inputs);
  if (!batch.targets.defined()) return {.total = copy};
  const at::Tensor classify = at::cross_entropy_loss(outputs.logits, batch.targets);
  return {.total = copy.add(classify), .parts = {{"copy", copy}, {"classify", classify}}};
}

StepResult NoisyStep(Model& model, const Loss& loss, const Batch& batch, int64_t step) {
  Batch noisy = batch;
  noisy.inputs = batch.inputs.add(at::randn_like(batch.inputs), 0.1);
  StepResult result = {.outputs = model.Forward(noisy, Phase::kTraining)};
  result.losses = loss(result.outputs, batch);
  result.losses.parts["step"] = at::zeros({}).add(step);
  return result;
}

// Its loss is infinite at step 27, and it refuses the weights that come of that.
StepResult FragileStep(Model& model, const Loss& loss, const Batch& batch, int64_t step) {
  StepResult result = {.outputs = model.Forward(batch, Phase::kTraining)};
  if (result.outputs.logits.isnan().any().item<bool>()) throw std::runtime_error("not a number");
  result.losses = loss(result.outputs, batch);
  if (step == 27) result.losses.total = result.losses.total.div(0);
  return result;
}

// Returns each batch's logits in the same memory.
StepResult ThriftyStep(Model& model, const Loss& loss, const Batch& batch, int64_t /*step*/) {
  StepResult result = {.outputs = model.Forward(batch, Phase::kTraining)};
  result.losses = loss(result.outputs, batch);
  static const at::Tensor memory = at::zeros({0});
  const at::Tensor logits = result.outputs.logits.detach();
  result.outputs.logits = memory.resize_as_(logits).copy_(logits);
  return result;
}

class Examples final : public Metric {
 public:
  void Add(const Outputs& outputs, const Batch& /*batch*/) override {
    count_ += outputs.logits.size(0);
  }
  double Compute() const override { return static_cast<double>(count_); }

 private:
  int64_t count_ = 0;
};

// Lines of a label, a colon, and 64 numbers with spaces between them.
class ColonReader final : public Reader {
 public:
  explicit ColonReader(const std::string& path) : file_(path) {}

  bool Next(Record& record) override {
    std::string label;
    if (!std::getline(file_ >> std::ws, label, ':')) return false;
    std::vector<float> values(64);
    for (float& value : values) file_ >> value;
    if (!file_) throw std::runtime_error("too few numbers");
    record = {{"label", label}, {"pixels", Array{.values = values}}};
    return true;
  }

 private:
  std::ifstream file_;
};

}  // namespace
}  // namespace runctl

RUNCTL_PLUGIN(registry) {
  registry.models["coder"] = [](const auto& context) {
    return std::make_unique<runctl::Coder>(context);
  };
  registry.losses["copy"] = [](const auto& /*context*/) { return runctl::CopyAndClassify; };
  registry.steps["noisy"] = [](const auto& /*context*/) { return runctl::NoisyStep; };
  registry.steps["fragile"] = [](const auto& /*context*/) { return runctl::FragileStep; };
  registry.steps["thrifty"] = [](const auto& /*context*/) { return runctl::ThriftyStep; };
  registry.metrics["examples"] = [](const auto& /*context*/) {
    return std::make_unique<runctl::Examples>();
  };
  registry.readers["colon"] = [](const std::string& path, const auto& /*params*/) {
    return std::make_unique<runctl::ColonReader>(path);
  };
}
