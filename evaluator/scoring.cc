#include "evaluator/scoring.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "absl/status/status_macros.h"
#include "c10/core/GradMode.h"
#include "ml/metrics/classification.h"
#include "ml/models/model.h"
#include "ml/runtime.h"

namespace runctl::evaluator {
namespace {

// Fixed, like the thread count, because the last bits of a logit depend on it.
constexpr int64_t kBatchSize = 128;

}  // namespace

absl::StatusOr<v1::Scores> Score(const v1::RunSpec& spec, const ml::Checkpoint& checkpoint,
                                 const ml::Examples& examples, absl::FunctionRef<void()> on_batch) {
  ml::ConfigureTorch(spec.train().threads());
  const v1::Manifest& manifest = checkpoint.manifest;
  ABSL_ASSIGN_OR_RETURN(const auto model,
                        ml::MakeModel(manifest.model(), manifest.data(), spec.seed()));
  ABSL_RETURN_IF_ERROR(ml::LoadState(checkpoint.model, model->parameters()));

  const c10::NoGradGuard no_grad;
  const int classes = manifest.data().classes_size();
  ml::ClassificationMetrics metrics(classes);
  for (int64_t first = 0; first < examples.size(); first += kBatchSize) {
    std::vector<int64_t> batch(std::min(kBatchSize, examples.size() - first));
    std::iota(batch.begin(), batch.end(), first);
    const at::Tensor logits =
        model->Forward(ml::GatherInputs(examples, batch), ml::Phase::kEvaluation).contiguous();
    const std::span values(logits.const_data_ptr<float>(), logits.numel());
    for (const int64_t index : batch) {
      metrics.Add(values.subspan((index - first) * classes, classes), examples.labels[index]);
    }
    on_batch();
  }

  v1::Scores scores;
  scores.set_examples(metrics.examples());
  const v1::EvaluationSpec& wanted = spec.evaluation();
  for (const auto& [name, value] : metrics.Compute()) {
    if (name == "loss" || name == wanted.metric() ||
        std::ranges::count(wanted.metrics(), name) > 0) {
      (*scores.mutable_metrics())[name] = value;
    }
  }
  return scores;
}

}  // namespace runctl::evaluator
