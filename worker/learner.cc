#include "worker/learner.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "ATen/ops/_foreach_lerp.h"
#include "ATen/ops/cross_entropy_loss.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "c10/core/GradMode.h"
#include "ml/autocast.h"
#include "ml/data/data_order.h"
#include "ml/models/model.h"
#include "ml/optim/groups.h"
#include "ml/optim/schedule.h"
#include "ml/runtime.h"

namespace runctl::worker {
namespace {

int64_t ExamplesPerUpdate(const v1::TrainSpec& train) {
  return int64_t{train.batch_size()} * train.accumulate();
}

class TorchLearner final : public Learner {
 public:
  TorchLearner(Revisions revisions, ml::Dataset data, std::unique_ptr<ml::Model> model,
               ml::ParameterGroups groups)
      : revisions_(std::move(revisions)),
        examples_(std::move(data.train)),
        order_(first().seed(), examples_.size()),
        model_(std::move(model)),
        groups_(std::move(groups)),
        evaluated_(model_->parameters()),
        resumed_(groups_.state()) {
    *description_.mutable_model() = first().model();
    *description_.mutable_data() = std::move(data.schema);
    // A later revision moves neither the horizon nor what an epoch is to a schedule.
    const int64_t steps_per_epoch = order_.BatchesUntil(1, 0, ExamplesPerUpdate(first().train()));
    const int64_t length = LastStep(first().train()).value_or(0);
    for (const v1::SpecRevision& revision : revisions_) {
      schedules_.emplace_back(revision.spec().schedule(), steps_per_epoch, length);
    }
    if (!first().train().has_ema()) return;
    for (size_t i = 0; i < evaluated_.names.size(); ++i) {
      evaluated_.tensors[i] =
          resumed_.Add(evaluated_.names[i] + ".raw", evaluated_.tensors[i]).detach().clone();
    }
  }

  Measurement Update(int cuts) override {
    int revision = revisions_.size() - 1;
    while (revisions_[revision].from_step() > step_) --revision;
    const v1::RunSpec& spec = revisions_[revision].spec();
    ml::SeedStep(spec.seed(), ++step_);
    const double loss = Backpropagate(spec.train());

    const c10::NoGradGuard no_grad;
    std::vector<at::Tensor> gradients;
    for (const at::Tensor& parameter : groups_.trainable())
      gradients.push_back(std::exchange(parameter.mutable_grad(), at::Tensor()));
    const v1::OptimizerSpec& settings = spec.optimizer();
    const double grad_norm =
        ml::ClipGradients(gradients, settings.has_clip_norm() ? settings.clip_norm() : INFINITY);
    const auto rate_of = [&](std::optional<double> own) {
      return schedules_[revision].Rate(own.value_or(settings.learning_rate()), step_,
                                       std::pow(spec.plateau().factor(), cuts));
    };
    groups_.Update(step_, rate_of, gradients);
    if (spec.train().has_ema())
      at::_foreach_lerp_(evaluated_.tensors, model_->parameters().tensors, 1 - spec.train().ema());
    return {.loss = loss, .learning_rate = rate_of(std::nullopt), .grad_norm = grad_norm};
  }

  ml::Checkpoint Save() const override {
    ml::Checkpoint checkpoint = {.manifest = description_,
                                 .model = ml::CopyState(evaluated_),
                                 .optimizer = ml::CopyState(resumed_)};
    checkpoint.manifest.set_step(step_);
    checkpoint.manifest.set_examples_seen(examples_seen_);
    return checkpoint;
  }

  absl::Status Restore(const ml::Checkpoint& checkpoint) override {
    ABSL_RETURN_IF_ERROR(ml::LoadState(checkpoint.model, evaluated_));
    ABSL_RETURN_IF_ERROR(ml::LoadState(checkpoint.optimizer, resumed_));
    step_ = checkpoint.manifest.step();
    examples_seen_ = checkpoint.manifest.examples_seen();
    return absl::OkStatus();
  }

  int64_t step() const override { return step_; }

  double epochs() const override {
    return static_cast<double>(examples_seen_) / static_cast<double>(examples_.size());
  }

  std::optional<int64_t> LastStep(const v1::TrainSpec& train) const override {
    if (!train.has_max_epochs())
      return train.has_max_steps() ? std::optional(train.max_steps()) : std::nullopt;
    const int64_t by_epochs =
        step_ + order_.BatchesUntil(train.max_epochs(), examples_seen_, ExamplesPerUpdate(train));
    return train.has_max_steps() ? std::min(by_epochs, train.max_steps()) : by_epochs;
  }

  std::string Summary() const override {
    const ml::NamedTensors& parameters = model_->parameters();
    std::string rows;
    int64_t all = 0;
    int64_t trained = 0;
    for (size_t i = 0; i < parameters.names.size(); ++i) {
      const at::Tensor& tensor = parameters.tensors[i];
      absl::StrAppendFormat(&rows, "\n  %-24s %-16s %10d%s", parameters.names[i],
                            absl::StrJoin(tensor.sizes(), "x"), tensor.numel(),
                            tensor.requires_grad() ? "" : "  frozen");
      all += tensor.numel();
      trained += tensor.requires_grad() ? tensor.numel() : 0;
    }
    return absl::StrFormat("%d parameters, of which %d are trained:%s", all, trained, rows);
  }

 private:
  const v1::RunSpec& first() const { return revisions_[0].spec(); }

  // Leaves the gradients of the mean loss over the next update's examples, and returns that loss.
  double Backpropagate(const v1::TrainSpec& train) {
    const std::span<const int64_t> all = order_.Batch(examples_seen_, ExamplesPerUpdate(train));
    examples_seen_ += std::ssize(all);
    double mean = 0;
    for (std::span<const int64_t> rest = all; !rest.empty();) {
      const auto batch = rest.first(std::min<size_t>(rest.size(), train.batch_size()));
      rest = rest.subspan(batch.size());
      at::Tensor loss = Loss(batch, train);
      if (batch.size() < all.size())
        loss = loss.mul(static_cast<double>(batch.size()) / static_cast<double>(all.size()));
      loss.backward();
      mean += loss.item<double>();
    }
    return mean;
  }

  at::Tensor Loss(std::span<const int64_t> batch, const v1::TrainSpec& train) const {
    std::optional<ml::Autocast> autocast;
    if (train.precision() == v1::TrainSpec::PRECISION_BF16) autocast.emplace();
    const at::Tensor logits =
        model_->Forward(ml::GatherInputs(examples_, batch), ml::Phase::kTraining);
    return at::cross_entropy_loss(logits, ml::GatherLabels(examples_, batch), /*weight=*/{},
                                  at::Reduction::Mean,
                                  /*ignore_index=*/-100, train.label_smoothing());
  }

  const Revisions revisions_;
  v1::Manifest description_;
  ml::Examples examples_;
  ml::DataOrder order_;
  std::unique_ptr<ml::Model> model_;
  ml::ParameterGroups groups_;
  // One for each revision.
  std::vector<ml::Schedule> schedules_;
  // The model's weights, or their moving average.
  ml::NamedTensors evaluated_;
  // What else a checkpoint holds: the optimizers' state and, beside an average, the raw weights.
  ml::NamedTensors resumed_;
  int64_t step_ = 0;
  int64_t examples_seen_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Learner>> Learner::Create(const Revisions& revisions,
                                                         ml::Dataset data) {
  const v1::RunSpec& spec = LatestSpec(revisions);
  ml::ConfigureTorch(spec.train().threads());
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<ml::Model> model,
                        ml::MakeModel(spec.model(), data.schema, spec.seed()));
  ABSL_ASSIGN_OR_RETURN(ml::ParameterGroups groups,
                        ml::ParameterGroups::Create(spec.optimizer(), model->parameters()));
  return std::make_unique<TorchLearner>(revisions, std::move(data), std::move(model),
                                        std::move(groups));
}

}  // namespace runctl::worker
