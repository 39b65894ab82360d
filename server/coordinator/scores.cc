#include "server/coordinator/scores.h"

#include <algorithm>
#include <set>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/series_name.h"
#include "common/text.h"
#include "server/coordinator/confusions.h"
#include "server/coordinator/coordinator.h"
#include "server/coordinator/reports.h"

namespace runctl::server {
namespace {

constexpr size_t kMaxMetrics = 1000;

}  // namespace

absl::Status CheckScores(const v1::Scores& scores) {
  if (scores.metrics().size() + scores.undefined_size() > kMaxMetrics)
    return absl::InvalidArgumentError(
        absl::StrCat("the result has more than ", kMaxMetrics, " metrics"));
  for (const auto& [name, value] : scores.metrics()) {
    ABSL_RETURN_IF_ERROR(CheckSeriesName(name));
  }
  for (const std::string& name : scores.undefined()) {
    ABSL_RETURN_IF_ERROR(CheckSeriesName(name));
  }
  return CheckConfusion(scores.confusion());
}

absl::Status NoteScores(RunChange& change, store::EvaluationRow& evaluation,
                        const v1::Scores& scores) {
  ABSL_RETURN_IF_ERROR(CheckScores(scores));
  std::set<std::string> names;
  for (const auto& [name, value] : scores.metrics()) names.insert(name);
  const std::string& metric = change.spec().evaluation().metric();
  if (names.contains(metric)) {
    evaluation.value = scores.metrics().at(metric);
  } else if (evaluation.split == v1::SPLIT_VALID) {
    evaluation.state = store::JobState::kFailed;
    evaluation.error =
        ClipText(absl::StrCat("the result for step ", evaluation.step, " lacks the metric ",
                              Quote(metric), " (evaluation.metric)",
                              std::ranges::count(scores.undefined(), metric) > 0
                                  ? ", which is undefined on the validation data"
                                  : "",
                              "; it has ", names.empty() ? "none" : absl::StrJoin(names, ", ")));
    change.Record("evaluation_failed", evaluation.step, evaluation.error);
    return absl::OkStatus();
  }
  evaluation.state = store::JobState::kScored;
  evaluation.scores = {scores.SerializeAsString()};
  return absl::OkStatus();
}

}  // namespace runctl::server
