#include "common/spec/builtin_metrics.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "common/spec/kind.h"

namespace runctl {
namespace {

using Basis = BuiltinMetric::Basis;

const std::vector<BuiltinMetric>& AllMetrics() {
  static const std::vector<BuiltinMetric> kAll = [] {
    std::vector<BuiltinMetric> all;
    const auto add = [&](Basis basis, bool higher_is_better,
                         std::initializer_list<const char*> patterns) {
      for (const char* pattern : patterns)
        all.push_back({.pattern = pattern, .basis = basis, .higher_is_better = higher_is_better});
    };
    add(Basis::kLoss, false, {"loss"});
    add(Basis::kCounts, true,
        {"accuracy", "balanced_accuracy", "mcc", "macro_precision", "macro_recall", "macro_f1",
         "weighted_precision", "weighted_recall", "weighted_f1", "positive_weighted_f1",
         "precision/CLASS", "recall/CLASS", "f1/CLASS"});
    add(Basis::kProbabilities, true, {"top_k_accuracy", "top_N_accuracy"});
    add(Basis::kProbabilities, false, {"log_loss", "calibration_error"});
    add(Basis::kGroup, true, {"precision", "recall", "f1"});
    add(Basis::kRanking, true, {"auc", "average_precision", "recall_at_precision_N"});
    add(Basis::kValues, false, {"mse", "rmse", "mae"});
    add(Basis::kValues, true, {"r2"});
    add(Basis::kPositions, true, {"localization_accuracy"});
    return all;
  }();
  return kAll;
}

// Fills in what `name` has in place of the pattern's N or CLASS.
bool MatchesPattern(std::string_view name, BuiltinMetric& metric) {
  std::string_view pattern = metric.pattern;
  if (absl::ConsumeSuffix(&pattern, "CLASS")) {
    if (!absl::ConsumePrefix(&name, pattern)) return false;
    metric.class_name = name;
    return !name.empty();
  }
  const size_t gap = pattern.find('N');
  // scikit-learn's default.
  if (pattern == "top_k_accuracy") metric.number = 2;
  if (gap == std::string_view::npos) return name == pattern;
  if (!absl::ConsumePrefix(&name, pattern.substr(0, gap)) ||
      !absl::ConsumeSuffix(&name, pattern.substr(gap + 1)))
    return false;
  const bool percentage = metric.basis == Basis::kRanking;
  if (name.find_first_not_of(percentage ? "0123456789." : "0123456789") != std::string_view::npos)
    return false;
  return absl::SimpleAtod(name, &metric.number) && metric.number > 0 &&
         metric.number <= (percentage ? 100 : 1e6);
}

}  // namespace

v1::DataSpec::Task BuiltinMetric::task() const {
  if (basis == Basis::kLoss || basis == Basis::kPositions) return v1::DataSpec::TASK_UNSPECIFIED;
  return basis == Basis::kValues ? v1::DataSpec::TASK_REGRESSION
                                 : v1::DataSpec::TASK_CLASSIFICATION;
}

std::optional<BuiltinMetric> FindBuiltinMetric(std::string_view name) {
  for (BuiltinMetric metric : AllMetrics()) {
    if (MatchesPattern(name, metric)) return metric;
  }
  return std::nullopt;
}

std::vector<std::string> BuiltinMetricPatterns() {
  std::vector<std::string> patterns;
  for (const BuiltinMetric& metric : AllMetrics()) patterns.emplace_back(metric.pattern);
  return patterns;
}

std::string DecidingMetric(const v1::RunSpec& spec) {
  const std::string& name = spec.evaluation().metric();
  for (const v1::DataSpec::ValidSet& set : spec.data().valid_sets()) {
    if (name.starts_with(set.name() + "/")) return name.substr(set.name().size() + 1);
  }
  return name;
}

std::set<std::string> WantedMetrics(const v1::RunSpec& spec, bool costly) {
  const v1::EvaluationSpec& evaluation = spec.evaluation();
  std::set<std::string> names(evaluation.metrics().begin(), evaluation.metrics().end());
  names.insert("loss");
  if (!HasEvaluationCommand(spec)) names.insert(DecidingMetric(spec));
  if (costly) names.insert(evaluation.costly_metrics().begin(), evaluation.costly_metrics().end());
  return names;
}

bool NamesOwnMetric(const v1::RunSpec& spec) {
  return !std::ranges::all_of(WantedMetrics(spec), [](const std::string& name) {
    return FindBuiltinMetric(name).has_value();
  });
}

}  // namespace runctl
