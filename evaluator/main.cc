#include "CLI/CLI.hpp"
#include "common/code/launch.h"
#include "common/daemon.h"
#include "common/flags.h"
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
  return runctl::ExitCode(
      app, scorer ? runctl::evaluator::RunScorer() : runctl::evaluator::RunEvaluator(options));
}

}  // namespace

int main(int argc, char** argv) { return runctl::GuardedMain(Main, argc, argv); }
