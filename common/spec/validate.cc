#include "common/spec/validate.h"

#include <cmath>
#include <limits>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "common/spec/checker.h"
#include "common/spec/data.h"
#include "common/spec/evaluation.h"
#include "common/spec/interval.h"
#include "common/spec/kind.h"
#include "common/spec/model.h"
#include "common/spec/placement.h"
#include "common/spec/recipe.h"
#include "common/spec/scope.h"
#include "common/spec/validate_commands.h"
#include "common/text.h"

namespace runctl {
namespace {

void CheckLimits(SpecChecker& check, const v1::TrainSpec& train) {
  check.Require(!train.unlimited() ||
                    !(train.has_max_steps() || train.has_max_epochs() || train.has_max_time()),
                "train.unlimited", "cannot be set together with a limit");
  if (train.has_max_steps()) check.Between("train.max_steps", train.max_steps(), 1, kMaxSpecSteps);
  if (train.has_max_epochs())
    check.Between("train.max_epochs", train.max_epochs(), 1, 1'000'000'000);
  if (train.has_max_time()) check.IsDuration("train.max_time", train.max_time());
}

void CheckBuiltin(SpecChecker& check, const v1::RunSpec& spec) {
  CheckData(check, spec);
  CheckModel(check, spec);
  CheckRecipe(check, spec);
  check.Between("train.batch_size", spec.train().batch_size(), 1,
                std::numeric_limits<int32_t>::max());
  check.Between("train.threads", spec.train().threads(), 1, 1024);
  check.Between("train.accumulate", spec.train().accumulate(), 1, kMaxSpecCount);
  check.IsKnown("train.precision", spec.train().precision());
  check.Fraction("train.label_smoothing", spec.train().label_smoothing());
  check.Fraction("train.ema", spec.train().ema());
  if (spec.train().has_overfit_batches())
    check.Between("train.overfit_batches", spec.train().overfit_batches(), 1, kMaxSpecCount);
  check.IsInterval("evaluation.every", spec.evaluation().every());
  check.IsInterval("stats.every", spec.stats().every());
}

void CheckStopping(SpecChecker& check, const v1::EarlyStoppingSpec& stopping) {
  if (stopping.has_patience())
    check.Between("early_stopping.patience", stopping.patience(), 1, kMaxSpecCount);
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
  if (spec.evaluation().has_when_behind()) {
    check.IsKnown("evaluation.when_behind", spec.evaluation().when_behind());
    check.Require(HasEvaluator(spec), "evaluation.when_behind",
                  "needs validation data or evaluation.command");
    check.Require(!SkipsWhenBehind(spec) || !spec.has_plateau(), "evaluation.when_behind",
                  "cannot be skip beside plateau, whose cuts need every verdict on time");
  }
  if (spec.has_plateau()) {
    check.Require(validates, "plateau", kNeedsData);
    check.Positive("plateau.factor", spec.plateau().factor());
    check.Fraction("plateau.factor", spec.plateau().factor());
    check.Between("plateau.patience", spec.plateau().patience(), 1, kMaxSpecCount);
    check.NotNegative("plateau.min_delta", spec.plateau().min_delta());
    check.Between("plateau.delay", spec.plateau().delay(), 0, kMaxSpecCount);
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
  check.Between("evaluation.max_lag", evaluation.max_lag(), 0, kMaxSpecCount);
  if (evaluation.has_timeout()) check.IsDuration("evaluation.timeout", evaluation.timeout());
}

}  // namespace

std::optional<SpecProblem> FindProblem(const v1::RunSpec& spec) {
  SpecChecker check;
  check.Require(spec.ByteSizeLong() <= kMaxSpecBytes, "spec",
                absl::StrCat("is larger than the limit of ", ShortBytes(kMaxSpecBytes)));
  check.Require(!spec.has_sweep(), "sweep",
                "makes several runs, so submit this spec with `runctl submit`");
  check.Name("name", spec.name());
  check.Name("experiment", spec.experiment());
  check.Require(spec.tags_size() <= 100, "tags", "must be at most 100");
  for (const std::string& tag : spec.tags()) check.Name("tags", tag);
  CheckScopes(check, spec);
  CheckCommands(check, spec);
  if (KindOf(spec) == RunKind::kBuiltin) CheckBuiltin(check, spec);
  CheckScoring(check, spec);
  CheckPlacement(check, spec);
  CheckLimits(check, spec.train());
  CheckEvaluation(check, spec.evaluation());
  CheckRules(check, spec);
  if (spec.checkpoints().has_every())
    check.IsInterval("checkpoints.every", spec.checkpoints().every());
  if (spec.checkpoints().has_keep_every())
    check.IsInterval("checkpoints.keep_every", spec.checkpoints().keep_every());
  check.Between("checkpoints.keep_last", spec.checkpoints().keep_last(), 0, kMaxSpecCount);
  check.Between("checkpoints.keep_best", spec.checkpoints().keep_best(), 0, kMaxSpecCount);
  check.Between("max_restarts", spec.max_restarts(), 0, kMaxSpecCount);
  if (spec.has_stall_timeout()) check.IsDuration("stall_timeout", spec.stall_timeout());
  return check.problem();
}

}  // namespace runctl
