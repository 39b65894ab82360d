#include "CLI/CLI.hpp"
#include "absl/status/status.h"
#include "common/code/launch.h"
#include "common/daemon.h"
#include "common/flags.h"
#include "common/settings.h"
#include "evaluator/daemon.h"
#include "evaluator/scorer.h"

namespace {

int Main(int argc, char** argv) {
  CLI::App app("Scores new checkpoints and reports to the server.", "runctl-evaluator");
  runctl::DaemonOptions options;
  runctl::AddDaemonFlags(app, options, "How many checkpoints to score at once");
  bool scorer = false;
  app.add_flag(runctl::kScorerFlag, scorer)->group("");
  if (const auto code = runctl::ParseFlags(app, argc, argv)) return *code;
  if (scorer) return runctl::ExitCode(app, runctl::evaluator::RunScorer());
  const absl::Status set = runctl::CompleteSettings(app, {.daemon = "evaluator"}, options.config);
  return runctl::ExitCode(app, set.ok() ? runctl::evaluator::RunEvaluator(options) : set);
}

}  // namespace

int main(int argc, char** argv) { return runctl::GuardedMain(Main, argc, argv); }
