#include "common/spec/validate.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "common/spec/builtin_metrics.h"
#include "common/spec/checker.h"
#include "common/spec/interval.h"
#include "common/spec/kind.h"
#include "common/spec/recipe.h"
#include "common/spec/validate_commands.h"
#include "common/text.h"
#include "common/unicode.h"

namespace runctl {
namespace {

using Paths = google::protobuf::RepeatedPtrField<std::string>;
using Sizes = google::protobuf::RepeatedField<int32_t>;

constexpr int kMaxCount = 1'000'000;

bool LooksLikeTable(std::string_view path) {
  path = absl::StripSuffix(path, ".gz");
  return absl::EndsWithIgnoreCase(path, ".csv") || absl::EndsWithIgnoreCase(path, ".tsv");
}

void CheckPaths(SpecChecker& check, const std::string& key, const Paths& paths) {
  for (const std::string& path : paths) check.IsPath(key, path);
}

void CheckSplit(SpecChecker& check, const std::string& key, const Paths& files, const Paths& labels,
                bool tables) {
  const std::string labels_key = key + "_labels";
  CheckPaths(check, key, files);
  CheckPaths(check, labels_key, labels);
  check.Require(labels.empty() || !files.empty(), labels_key, absl::StrCat("needs ", key));
  check.Require(labels.empty() || !tables, labels_key,
                "is for IDX files, but data.label is for tables; set only one of them");
  check.Require(files.empty() || tables || !labels.empty(), labels_key,
                absl::StrCat("is needed: the IDX file with the labels of ", key));
}

void CheckData(SpecChecker& check, const v1::DataSpec& data) {
  check.Require(!data.train().empty(), "data.train",
                "is required, unless train.command or watch names your own trainer");
  check.Require(!data.has_root(), "data.root", "must be folded into the paths by the client");
  const bool labelled = data.has_label() || !data.train_labels().empty();
  check.Require(labelled || std::ranges::none_of(data.train(), LooksLikeTable), "data.label",
                "is required for a table: a column's name, or its position (0 is first, -1 last)");
  check.Require(labelled, "data", "needs data.label for a table, or data.train_labels for IDX");
  check.Require(!data.has_label() || !data.label().empty(), "data.label", "must not be empty");
  check.Require(!data.has_header() || data.has_label(), "data.header", "is for tables only");
  CheckSplit(check, "data.train", data.train(), data.train_labels(), data.has_label());
  CheckSplit(check, "data.valid", data.valid(), data.valid_labels(), data.has_label());
  CheckSplit(check, "data.test", data.test(), data.test_labels(), data.has_label());
  check.Fraction("data.valid_fraction", data.valid_fraction());
  check.Fraction("data.test_fraction", data.test_fraction());
  check.Require(data.valid().empty() || !data.has_valid_fraction(), "data.valid_fraction",
                "cannot be set together with data.valid");
  check.Require(data.test().empty() || !data.has_test_fraction(), "data.test_fraction",
                "cannot be set together with data.test");
  check.Require(data.valid_fraction() + data.test_fraction() < 1, "data.test_fraction",
                "together with data.valid_fraction leaves nothing to train on");
}

void CheckLayers(SpecChecker& check, const std::string& key, const Sizes& sizes) {
  check.Require(sizes.size() <= 1000, key, "must have at most 1000 entries");
  for (const int32_t size : sizes) check.Between(key, size, 1, kMaxCount);
}

void CheckHead(SpecChecker& check, const std::string& key, const Sizes& hidden, double dropout) {
  CheckLayers(check, key + ".hidden", hidden);
  check.Fraction(key + ".dropout", dropout);
  check.Require(dropout == 0 || !hidden.empty(), key + ".dropout",
                absl::StrCat("follows hidden layers, so it needs ", key, ".hidden"));
}

void CheckModel(SpecChecker& check, const v1::RunSpec& spec) {
  const v1::ModelSpec& model = spec.model();
  if (model.has_mlp()) CheckHead(check, "model.mlp", model.mlp().hidden(), model.mlp().dropout());
  if (model.has_cnn()) {
    check.Require(!spec.data().has_label(), "model.cnn", "needs images, but the data is a table");
    CheckLayers(check, "model.cnn.channels", model.cnn().channels());
    CheckHead(check, "model.cnn", model.cnn().hidden(), model.cnn().dropout());
  }
}

void CheckLimits(SpecChecker& check, const v1::TrainSpec& train) {
  check.Require(!train.unlimited() ||
                    !(train.has_max_steps() || train.has_max_epochs() || train.has_max_time()),
                "train.unlimited", "cannot be set together with a limit");
  if (train.has_max_steps()) check.Between("train.max_steps", train.max_steps(), 1, kMaxSpecSteps);
  if (train.has_max_epochs())
    check.Between("train.max_epochs", train.max_epochs(), 1, 1'000'000'000);
  if (train.has_max_time()) check.IsDuration("train.max_time", train.max_time());
}

void CheckMetric(SpecChecker& check, std::string_view key, std::string_view name) {
  if (FindBuiltinMetric(name) != nullptr) return;
  std::vector<std::string> names;
  names.reserve(kBuiltinMetrics.size());
  for (const BuiltinMetric& metric : kBuiltinMetrics) names.emplace_back(metric.name);
  check.Require(
      false, key,
      absl::StrCat("unknown metric ", Quote(name), "; did you mean ", Nearest(name, names),
                   "? The metrics are ", absl::StrJoin(names, ", ")));
}

void CheckBuiltin(SpecChecker& check, const v1::RunSpec& spec) {
  CheckData(check, spec.data());
  CheckModel(check, spec);
  CheckRecipe(check, spec);
  check.Between("train.batch_size", spec.train().batch_size(), 1,
                std::numeric_limits<int32_t>::max());
  check.Between("train.threads", spec.train().threads(), 1, 1024);
  check.Between("train.accumulate", spec.train().accumulate(), 1, kMaxCount);
  check.IsKnown("train.precision", spec.train().precision());
  check.Fraction("train.label_smoothing", spec.train().label_smoothing());
  check.Fraction("train.ema", spec.train().ema());
  if (HasEvaluationCommand(spec)) return;
  CheckMetric(check, "evaluation.metric", spec.evaluation().metric());
  for (const std::string& name : spec.evaluation().metrics()) {
    CheckMetric(check, "evaluation.metrics", name);
  }
}

void CheckStopping(SpecChecker& check, const v1::EarlyStoppingSpec& stopping) {
  if (stopping.has_patience())
    check.Between("early_stopping.patience", stopping.patience(), 1, kMaxCount);
  check.Require(stopping.has_patience() || !stopping.has_min_delta(), "early_stopping.min_delta",
                "needs patience");
  check.Require(stopping.has_patience() || !stopping.has_min_steps(), "early_stopping.min_steps",
                "needs patience");
  check.NotNegative("early_stopping.min_delta", stopping.min_delta());
  check.Between("early_stopping.min_steps", stopping.min_steps(), 0, kMaxSpecSteps);
  check.Require(std::isfinite(stopping.target()), "early_stopping.target", "must be finite");
}

void CheckRules(SpecChecker& check, const v1::RunSpec& spec) {
  const bool validates = HasEvaluator(spec) || ValidatesInLine(spec);
  constexpr char kNeedsData[] =
      "needs validation data: set data.valid, or data.valid_fraction above 0";
  if (spec.has_early_stopping()) {
    check.Require(validates, "early_stopping", kNeedsData);
    CheckStopping(check, spec.early_stopping());
  }
  check.Require(validates || !spec.evaluation().at_start(), "evaluation.at_start", kNeedsData);
  if (spec.has_plateau()) {
    check.Require(validates, "plateau", kNeedsData);
    check.Positive("plateau.factor", spec.plateau().factor());
    check.Fraction("plateau.factor", spec.plateau().factor());
    check.Between("plateau.patience", spec.plateau().patience(), 1, kMaxCount);
    check.NotNegative("plateau.min_delta", spec.plateau().min_delta());
    check.Between("plateau.delay", spec.plateau().delay(), 0, kMaxCount);
  }
}

void CheckEvaluation(SpecChecker& check, const v1::EvaluationSpec& evaluation) {
  if (evaluation.has_every()) check.IsInterval("evaluation.every", evaluation.every());
  check.Name("evaluation.metric", evaluation.metric());
  check.Require(evaluation.has_mode(), "evaluation.mode",
                absl::StrCat("is needed for your own metric ", Quote(evaluation.metric()),
                             ": min if lower is better, max if higher is"));
  check.IsKnown("evaluation.mode", evaluation.mode());
  check.IsKnown("evaluation.prefer", evaluation.prefer());
  if (evaluation.has_on_error()) check.IsKnown("evaluation.on_error", evaluation.on_error());
  check.Between("evaluation.max_lag", evaluation.max_lag(), 0, kMaxCount);
  if (evaluation.has_timeout()) check.IsDuration("evaluation.timeout", evaluation.timeout());
}

}  // namespace

std::optional<SpecProblem> FindProblem(const v1::RunSpec& spec) {
  SpecChecker check;
  check.Require(spec.ByteSizeLong() <= kMaxSpecBytes, "spec",
                absl::StrCat("is larger than the limit of ", ShortBytes(kMaxSpecBytes)));
  check.Name("name", spec.name());
  check.Name("experiment", spec.experiment());
  CheckCommands(check, spec);
  if (KindOf(spec) == RunKind::kBuiltin) CheckBuiltin(check, spec);
  CheckLimits(check, spec.train());
  CheckEvaluation(check, spec.evaluation());
  CheckRules(check, spec);
  if (spec.checkpoints().has_every())
    check.IsInterval("checkpoints.every", spec.checkpoints().every());
  if (spec.checkpoints().has_keep_every())
    check.IsInterval("checkpoints.keep_every", spec.checkpoints().keep_every());
  check.Between("checkpoints.keep_last", spec.checkpoints().keep_last(), 0, kMaxCount);
  check.Between("checkpoints.keep_best", spec.checkpoints().keep_best(), 0, kMaxCount);
  check.Between("max_restarts", spec.max_restarts(), 0, kMaxCount);
  if (spec.has_stall_timeout()) check.IsDuration("stall_timeout", spec.stall_timeout());
  return check.problem();
}

}  // namespace runctl
