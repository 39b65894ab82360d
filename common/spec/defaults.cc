#include "common/spec/defaults.h"

#include <optional>
#include <string>

#include "common/spec/builtin_metrics.h"
#include "common/spec/data.h"
#include "common/spec/evaluation.h"
#include "common/spec/interval.h"
#include "common/spec/kind.h"
#include "common/spec/model.h"
#include "common/spec/placeholders.h"
#include "common/spec/placement.h"
#include "common/spec/recipe.h"

namespace runctl {
namespace {

void FillTrain(v1::RunSpec& spec) {
  v1::TrainSpec& train = *spec.mutable_train();
  if (!train.has_batch_size()) train.set_batch_size(64);
  if (!train.has_threads()) train.set_threads(1);
  if (!train.has_accumulate()) train.set_accumulate(1);
  if (!train.has_precision()) train.set_precision(v1::TrainSpec::PRECISION_FP32);
  if (!train.has_label_smoothing()) train.set_label_smoothing(0);
  if (!train.unlimited() && !train.has_max_steps() && !train.has_max_epochs() &&
      !train.has_max_time()) {
    // 1,000 epochs only stand for "until it stops", and no schedule should stretch over them.
    if (!spec.has_early_stopping()) train.set_max_epochs(10);
    if (spec.has_early_stopping() && !LacksHorizon(spec)) train.set_max_epochs(1000);
  }
}

void FillBuiltin(v1::RunSpec& spec) {
  if (!spec.has_stall_timeout()) spec.set_stall_timeout("30m");
  if (!spec.evaluation().has_every()) spec.mutable_evaluation()->set_every("1 epoch");
  if (!spec.stats().has_every()) {
    // Beside the validation metrics, unless that would make the history depend on the clock.
    const std::string& every = spec.evaluation().every();
    spec.mutable_stats()->set_every(ParseDuration(every).ok() ? "1 epoch" : every);
  }
  FillData(spec);
  FillModel(spec);
  FillRecipe(spec);
  FillTrain(spec);
  FillScoring(spec);
}

void FillCommands(v1::RunSpec& spec) {
  if (!spec.code().has_snapshot()) spec.mutable_code()->set_snapshot(true);
  if (KindOf(spec) == RunKind::kCommand && !spec.train().has_exit_timeout()) {
    spec.mutable_train()->set_exit_timeout("1m");
  }
  if (HasEvaluationCommand(spec) && !spec.evaluation().has_test()) {
    const bool test = HasTest(spec) || Mentions(spec.evaluation().command(), "split");
    spec.mutable_evaluation()->set_test(test);
  }
}

void FillWatch(v1::WatchSpec& watch) {
  if (!watch.has_settle()) watch.set_settle("10s");
  if (!watch.has_stop_file()) watch.set_stop_file(watch.folder() + kDefaultStopFile);
}

void FillEvaluation(v1::RunSpec& spec) {
  v1::EvaluationSpec& evaluation = *spec.mutable_evaluation();
  if (!evaluation.has_metric()) evaluation.set_metric("loss");
  const std::string name = DecidingMetric(spec);
  const std::optional<BuiltinMetric> metric =
      FindBuiltinMetric(name.starts_with("loss/") ? "loss" : name);
  if (!evaluation.has_mode() && metric) {
    evaluation.set_mode(metric->higher_is_better ? v1::EvaluationSpec::MODE_MAX
                                                 : v1::EvaluationSpec::MODE_MIN);
  }
  if (!evaluation.has_prefer()) evaluation.set_prefer(v1::EvaluationSpec::PREFER_EARLIER);
  if (!evaluation.has_max_lag() && (!spec.has_watch() || SkipsWhenBehind(spec))) {
    evaluation.set_max_lag(ValidatesInLine(spec) ? 0 : 4);
  }
  if (!evaluation.has_on_error() && !ValidatesInLine(spec)) {
    evaluation.set_on_error(v1::EvaluationSpec::ON_ERROR_FAIL);
  }
}

void FillPlateau(v1::PlateauSpec& plateau) {
  if (!plateau.has_factor()) plateau.set_factor(0.1);
  if (!plateau.has_patience()) plateau.set_patience(2);
  if (!plateau.has_min_delta()) plateau.set_min_delta(0);
  if (!plateau.has_delay()) plateau.set_delay(1);
}

void FillEarlyStopping(v1::EarlyStoppingSpec& stopping) {
  if (!stopping.has_patience() && !stopping.has_target()) stopping.set_patience(3);
  if (!stopping.has_min_delta() && stopping.has_patience()) stopping.set_min_delta(0);
}

void FillCheckpoints(v1::CheckpointsSpec& checkpoints, RunKind kind) {
  if (!checkpoints.has_every() && kind != RunKind::kWatched) checkpoints.set_every("10m");
  if (!checkpoints.has_keep_last()) checkpoints.set_keep_last(3);
  if (!checkpoints.has_keep_best()) checkpoints.set_keep_best(3);
}

}  // namespace

void FillDefaults(v1::RunSpec& spec) {
  if (!spec.has_name()) spec.set_name("run");
  if (!spec.has_experiment()) spec.set_experiment("default");
  const RunKind kind = KindOf(spec);
  if (!spec.has_seed()) spec.set_seed(0);
  if (!spec.has_max_restarts() && kind != RunKind::kAttached) spec.set_max_restarts(5);
  if (kind == RunKind::kBuiltin) FillBuiltin(spec);
  if (HasCommands(spec)) FillCommands(spec);
  if (spec.has_watch()) FillWatch(*spec.mutable_watch());
  FillEvaluation(spec);
  FillPlacement(spec);
  if (spec.has_early_stopping()) FillEarlyStopping(*spec.mutable_early_stopping());
  if (spec.has_plateau()) FillPlateau(*spec.mutable_plateau());
  FillCheckpoints(*spec.mutable_checkpoints(), kind);
}

}  // namespace runctl
