#include "common/spec/validate_commands.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/spec/kind.h"
#include "common/spec/params.h"
#include "common/spec/placeholders.h"

namespace runctl {
namespace {

void CheckArguments(SpecChecker& check, std::string_view key, const Command& command,
                    const Placeholders& available, const v1::RunSpec& spec) {
  if (command.empty()) return;
  check.Require(!command[0].empty(), key, "must start with a program");
  check.Require(
      command.size() > 1 || command[0].starts_with('/') || !absl::StrContains(command[0], ' '), key,
      "is a list such as [python, train.py]; no shell splits it into words");
  for (const std::string& argument : command) {
    check.Require(!absl::StrContains(argument, '\0'), key, "must not hold a NUL character");
    const auto expanded = ExpandToArguments(argument, available, spec);
    check.Require(expanded.ok(), key, expanded.status().message());
    check.Require(&argument != &command.at(0) || !expanded.ok() || !expanded->empty(), key,
                  "must start with a program");
  }
}

void CheckWorkspace(SpecChecker& check, const v1::RunSpec& spec) {
  const v1::CodeSpec& code = spec.code();
  check.IsPath("code.root", code.root());
  check.Require(code.snapshot() || code.exclude().empty(), "code.exclude", "needs code.snapshot");
  check.Require(code.snapshot() || code.include().empty(), "code.include", "needs code.snapshot");
  for (const auto& [name, value] : spec.env()) {
    const std::string key = absl::StrCat("env.", name);
    check.Require(!name.empty() && PrintableLine(name) == name && !absl::StrContains(name, '='),
                  key, "is not a variable's name");
    check.Require(!name.starts_with("RUNCTL_"), key, "belongs to runctl");
    check.Require(!absl::StrContains(value, '\0'), key, "must not hold a NUL character");
  }
  CheckArguments(check, "train.command", spec.train().command(), TrainerPlaceholders({}), spec);
  CheckArguments(check, "evaluation.command", spec.evaluation().command(),
                 ScorerPlaceholders({}, 0, {}), spec);
  if (spec.train().has_exit_timeout())
    check.IsDuration("train.exit_timeout", spec.train().exit_timeout());
}

void CheckWatch(SpecChecker& check, const v1::RunSpec& spec) {
  const v1::WatchSpec& watch = spec.watch();
  check.Require(HasEvaluationCommand(spec), "watch",
                "needs evaluation.command to score what it finds");
  check.Require(watch.has_folder(), "watch.folder", "is required");
  check.IsPath("watch.folder", watch.folder());
  check.IsPath("watch.stop_file", watch.stop_file());
  const std::string& pattern = watch.pattern();
  check.Require(
      absl::StrContains(pattern, "{step}") && pattern.find("{step}") == pattern.rfind("{step}") &&
          !absl::StrContains(pattern, '/'),
      "watch.pattern", R"(must be a name with {step} in it once, such as "model-{step}.pt")");
  check.Require(!watch.has_marker() || absl::StrContains(watch.marker(), "{step}") ||
                    absl::StrContains(watch.marker(), "{name}"),
                "watch.marker", R"(must hold {name} or {step}, as in "{name}.done")");
  check.IsDuration("watch.settle", watch.settle());
  if (watch.has_last_step()) check.Between("watch.last_step", watch.last_step(), 0, kMaxSpecSteps);
  if (watch.has_idle_timeout()) check.IsDuration("watch.idle_timeout", watch.idle_timeout());
}

// Those that apply to the kind of run, but have no effect beside its other keys.
void RefuseIdleKeys(SpecChecker& check, const v1::RunSpec& spec) {
  const auto refuse = [&](bool set, std::string_view key, std::string_view why) {
    check.Require(!set, key, why);
  };
  const v1::EvaluationSpec& evaluation = spec.evaluation();
  const RunKind kind = KindOf(spec);
  refuse(spec.attached() && spec.has_watch(), "watch", "cannot be set together with attached");
  refuse(!HasEvaluationCommand(spec) && evaluation.has_test(), "evaluation.test",
         "needs evaluation.command");
  if (!HasCommands(spec)) {
    constexpr char kWhy[] = "needs train.command or evaluation.command";
    refuse(spec.has_code(), "code", kWhy);
    refuse(!spec.env().empty(), "env", kWhy);
    refuse(!spec.params().empty() && kind == RunKind::kBuiltin && !spec.has_plugin(), "params",
           "needs train.command, evaluation.command or plugin");
  }
  refuse(HasEvaluationCommand(spec) && !evaluation.metrics().empty(), "evaluation.metrics",
         "is for the built-in scorer; all that your code reports is recorded");
  if (kind == RunKind::kBuiltin) return;

  constexpr char kNoEpochs[] = "must be in steps or time; only your script knows its epochs";
  refuse(absl::StrContainsIgnoreCase(evaluation.every(), "epoch"), "evaluation.every", kNoEpochs);
  refuse(absl::StrContainsIgnoreCase(spec.checkpoints().every(), "epoch"), "checkpoints.every",
         kNoEpochs);
  refuse(absl::StrContainsIgnoreCase(spec.checkpoints().keep_every(), "epoch"),
         "checkpoints.keep_every", kNoEpochs);
  if (ValidatesInLine(spec)) {
    constexpr char kWhy[] =
        "needs evaluation.command; without one, the script validates when it likes";
    refuse(evaluation.has_every(), "evaluation.every", kWhy);
    refuse(evaluation.has_timeout(), "evaluation.timeout", kWhy);
    refuse(evaluation.has_on_error(), "evaluation.on_error", kWhy);
  }
  refuse(kind == RunKind::kAttached && spec.has_stall_timeout() && !HasCommands(spec),
         "stall_timeout", "has no effect, because runctl does not start this script");
  refuse(kind == RunKind::kWatched && evaluation.has_max_lag() && !SkipsWhenBehind(spec),
         "evaluation.max_lag",
         "needs when_behind: skip, since the trainer of a watched folder cannot wait");
}

}  // namespace

void CheckCommands(SpecChecker& check, const v1::RunSpec& spec) {
  if (spec.has_watch()) CheckWatch(check, spec);
  RefuseIdleKeys(check, spec);
  if (HasCommands(spec)) CheckWorkspace(check, spec);
  check.Require(ParamsText(spec).size() <= kMaxParamsBytes, "params",
                absl::StrCat("is larger than the limit of ", ShortBytes(kMaxParamsBytes)));
}

absl::Status CheckNoStopFile(const v1::RunSpec& spec) {
  if (!spec.has_watch() || !Exists(spec.watch().stop_file())) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("watch.stop_file: ", spec.watch().stop_file(),
                   " is left from an earlier run, and would stop the trainer at once; remove it"));
}

}  // namespace runctl
