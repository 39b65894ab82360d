#include "worker/learner.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "ATen/ops/cross_entropy_loss.h"
#include "absl/status/status_macros.h"
#include "c10/core/GradMode.h"
#include "ml/models/model.h"
#include "ml/optim/optimizer.h"
#include "ml/runtime.h"

namespace runctl::worker {

absl::StatusOr<std::unique_ptr<Learner>> Learner::Create(const v1::RunSpec& spec,
                                                         ml::Dataset data) {
  ml::ConfigureTorch(spec.train().threads());
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<ml::Model> model,
                        ml::MakeModel(spec.model(), data.schema, spec.seed()));
  return std::unique_ptr<Learner>(new Learner(spec, std::move(data), std::move(model)));
}

Learner::Learner(const v1::RunSpec& spec, ml::Dataset data, std::unique_ptr<ml::Model> model)
    : examples_(std::move(data.train)),
      order_(spec.seed(), examples_.size()),
      model_(std::move(model)),
      optimizer_(ml::MakeOptimizer(spec.optimizer(), model_->parameters())) {
  *description_.mutable_model() = spec.model();
  *description_.mutable_data() = std::move(data.schema);
}

Learner::~Learner() = default;

Learner::Measurement Learner::Update(const v1::RunSpec& spec, double learning_rate) {
  const std::span<const int64_t> batch = order_.Batch(examples_seen_, spec.train().batch_size());
  examples_seen_ += std::ssize(batch);
  ml::SeedStep(spec.seed(), ++step_);

  const at::Tensor logits =
      model_->Forward(ml::GatherInputs(examples_, batch), ml::Phase::kTraining);
  const at::Tensor loss = at::cross_entropy_loss(logits, ml::GatherLabels(examples_, batch));
  loss.backward();

  const c10::NoGradGuard no_grad;
  std::vector<at::Tensor> gradients;
  for (const at::Tensor& parameter : model_->parameters().tensors) {
    gradients.push_back(std::exchange(parameter.mutable_grad(), at::Tensor()));
  }
  const v1::OptimizerSpec& settings = spec.optimizer();
  const double grad_norm =
      ml::ClipGradients(gradients, settings.has_clip_norm() ? settings.clip_norm() : INFINITY);
  optimizer_->Update(step_, learning_rate, gradients);
  return {.loss = loss.item<double>(), .grad_norm = grad_norm};
}

ml::Checkpoint Learner::Save() const {
  ml::Checkpoint checkpoint = {.manifest = description_,
                               .model = ml::CopyState(model_->parameters()),
                               .optimizer = ml::CopyState(optimizer_->state())};
  checkpoint.manifest.set_step(step_);
  checkpoint.manifest.set_examples_seen(examples_seen_);
  return checkpoint;
}

absl::Status Learner::Restore(const ml::Checkpoint& checkpoint) {
  ABSL_RETURN_IF_ERROR(ml::LoadState(checkpoint.model, model_->parameters()));
  ABSL_RETURN_IF_ERROR(ml::LoadState(checkpoint.optimizer, optimizer_->state()));
  step_ = checkpoint.manifest.step();
  examples_seen_ = checkpoint.manifest.examples_seen();
  return absl::OkStatus();
}

double Learner::epochs() const {
  return static_cast<double>(examples_seen_) / static_cast<double>(examples_.size());
}

int64_t Learner::parameter_count() const {
  int64_t count = 0;
  for (const at::Tensor& parameter : model_->parameters().tensors) count += parameter.numel();
  return count;
}

std::optional<int64_t> Learner::LastStep(const v1::TrainSpec& train) const {
  if (!train.has_max_epochs()) {
    return train.has_max_steps() ? std::optional(train.max_steps()) : std::nullopt;
  }
  const int64_t by_epochs =
      step_ + order_.BatchesUntil(train.max_epochs(), examples_seen_, train.batch_size());
  return train.has_max_steps() ? std::min(by_epochs, train.max_steps()) : by_epochs;
}

}  // namespace runctl::worker
