#include "server/coordinator/tasks.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/files.h"
#include "common/series_name.h"
#include "common/spec/evaluation.h"
#include "common/spec/kind.h"
#include "common/spec/placeholders.h"
#include "common/text.h"
#include "server/coordinator/changes.h"
#include "server/coordinator/liveness.h"
#include "server/coordinator/transfers.h"
#include "server/store/evaluations.h"

namespace runctl::server {
namespace {

constexpr size_t kMaxTasks = 10'000;
constexpr size_t kMaxTaskBytes = 100'000;

bool Predicts(const v1::Task& task) {
  return task.format() != v1::PredictionsSpec::FORMAT_UNSPECIFIED;
}

absl::Status CheckForCommand(const v1::RunSpec& spec, const v1::Task& task) {
  const Command& command = spec.evaluation().command();
  if (!task.data().empty()) {
    if (!Mentions(command, "data"))
      return absl::InvalidArgumentError(
          "evaluation.command has no {data}, so it cannot be given another file");
    return task.data_size() == 1 && task.labels().empty()
               ? absl::OkStatus()
               : absl::InvalidArgumentError(
                     "evaluation.command takes one file or folder, without separate labels");
  }
  // A command that says that it does the test heeds the split. Beside a built-in model, the data
  // may have said so.
  const bool heeds = HasTest(spec) && (KindOf(spec) != RunKind::kBuiltin || task.split() == "test");
  if (task.split() == "valid" || Mentions(command, "split") || heeds) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "evaluation.command has no {split}, so it cannot be asked for ", Quote(task.split())));
}

absl::Status CheckTask(const store::RunRow& run, const v1::RunSpec& spec, const v1::Task& task) {
  if (task.ByteSizeLong() > kMaxTaskBytes)
    return absl::InvalidArgumentError(absl::StrCat(
        "a task is larger than the limit of ", ShortBytes(kMaxTaskBytes), "; name fewer files"));
  ABSL_RETURN_IF_ERROR(CheckSeriesName(task.split()));
  for (const auto* paths : {&task.data(), &task.labels()}) {
    for (const std::string& path : *paths) {
      ABSL_RETURN_IF_ERROR(
          CheckUploadPath(absl::StripPrefix(path, "/"), /*may_climb=*/path.starts_with('/')));
    }
  }
  if (!v1::PredictionsSpec::Format_IsValid(task.format()))
    return absl::InvalidArgumentError("the format is not known");
  if (!Predicts(task) && HasEvaluationCommand(spec)) return CheckForCommand(spec, task);
  if (run.kind != RunKind::kBuiltin) {
    return absl::FailedPreconditionError(absl::StrCat(run.name, " trains your own code",
                                                      Predicts(task)
                                                          ? ", which alone can load its checkpoints"
                                                          : " and has no evaluation.command",
                                                      "; `runctl export` fetches them"));
  }
  for (const std::string& metric : task.metrics()) {
    ABSL_RETURN_IF_ERROR(CheckMetricName(spec, metric));
  }
  return task.data().empty() ? CheckSplitName(spec, task.split()) : absl::OkStatus();
}

void QueueTask(RunChange& change, std::string_view owner, int64_t step, const v1::Task& task) {
  store::AddTask(change.db(), change.run().key, step, owner, task);
  change.Wake(Changes::kJobs);
}

absl::StatusOr<std::vector<store::CheckpointRow>> AtSteps(const store::RunRow& run,
                                                          std::vector<store::CheckpointRow> stored,
                                                          const std::set<int64_t>& steps) {
  for (const int64_t step : steps) {
    if (std::ranges::count(stored, step, &store::CheckpointRow::step) > 0) continue;
    return absl::NotFoundError(absl::StrCat(run.name, " has no checkpoint of step ", step,
                                            "; `runctl checkpoints` lists those that are kept"));
  }
  std::erase_if(stored, [&](const store::CheckpointRow& row) { return !steps.contains(row.step); });
  return stored;
}

}  // namespace

absl::StatusOr<std::vector<store::CheckpointRow>> ChooseCheckpoints(
    store::Db& db, const store::RunRow& run, const v1::CheckpointChoice& choice) {
  std::vector<store::CheckpointRow> chosen = store::ListCheckpoints(db, run.key);
  if (chosen.empty()) return WrongState(run, "it has no checkpoint");
  std::set<int64_t> steps(choice.steps().begin(), choice.steps().end());
  if (choice.kind() == v1::CheckpointChoice::KIND_LAST) steps = {chosen.back().step};
  if (choice.kind() == v1::CheckpointChoice::KIND_BEST) {
    if (!run.best_step)
      return WrongState(
          run, "it has no best checkpoint, since no verdict has a finite value; ask for the last");
    steps = {*run.best_step};
  }
  if (choice.kind() != v1::CheckpointChoice::KIND_ALL) {
    if (steps.empty()) return absl::InvalidArgumentError("no checkpoint is chosen");
    ABSL_ASSIGN_OR_RETURN(chosen, AtSteps(run, std::move(chosen), steps));
  }
  std::vector<store::CheckpointRow> thinned;
  const size_t every = std::max(choice.every(), 1);
  for (size_t i = (chosen.size() - 1) % every; i < chosen.size(); i += every)
    thinned.push_back(chosen[i]);
  return thinned;
}

absl::StatusOr<v1::StartTasksResponse> StartTasks(Coordinator& coordinator,
                                                  const v1::StartTasksRequest& request) {
  ABSL_RETURN_IF_ERROR(CheckTransferId(request.request_id()));
  ABSL_RETURN_IF_ERROR(coordinator.ChangeRun(request.run(), [&](RunChange& change) -> absl::Status {
    if (store::HasTasks(change.db(), request.request_id())) return absl::OkStatus();
    for (const v1::Task& task : request.tasks()) {
      ABSL_RETURN_IF_ERROR(CheckTask(change.run(), change.spec(), task));
    }
    ABSL_ASSIGN_OR_RETURN(const auto checkpoints,
                          ChooseCheckpoints(change.db(), change.run(), request.checkpoints()));
    const size_t count = checkpoints.size() * request.tasks_size();
    const size_t limit = std::ranges::any_of(request.tasks(), Predicts) ? 1 : kMaxTasks;
    if (count < 1 || count > limit)
      return absl::InvalidArgumentError(absl::StrCat("the checkpoints and splits make ", count,
                                                     " tasks, but the limit is ", limit));
    for (const store::CheckpointRow& checkpoint : checkpoints) {
      for (const v1::Task& task : request.tasks())
        QueueTask(change, request.request_id(), checkpoint.step, task);
    }
    return absl::OkStatus();
  }));
  return v1::StartTasksResponse();
}

absl::StatusOr<v1::ListTasksResponse> ListTasks(Coordinator& coordinator,
                                                const v1::ListTasksRequest& request) {
  v1::ListTasksResponse response;
  ABSL_RETURN_IF_ERROR(
      coordinator.ReadRun(request.run(), [&](store::Db& db, const store::RunRow& run) {
        const bool all = request.request_id().empty();
        if (!all) response.set_pending(store::CountOpenTasks(db, run.key, request.request_id()));
        if (response.pending() > 0) return absl::OkStatus();
        for (const store::EvaluationRow& row : store::ListTasks(db, run.key)) {
          const auto task = store::Decode<v1::Task>(db, row.task);
          if (all ? Predicts(task) || row.state != store::JobState::kScored
                  : row.owner != request.request_id())
            continue;
          v1::ListTasksResponse::Result& result = *response.add_results();
          result.set_step(row.step);
          result.set_split(task.split());
          *result.mutable_scores() = store::Decode<v1::Scores>(db, row.scores);
          result.mutable_scores()->clear_confusion();
          if (row.state == store::JobState::kFailed) result.set_error(row.error);
        }
        return absl::OkStatus();
      }));
  if (response.pending() > 0 && coordinator.liveness().CountNodes(Role::kEvaluator) == 0)
    response.set_waiting_for("an evaluator: none is connected; start runctl-evaluator");
  return response;
}

absl::StatusOr<v1::EndTasksResponse> EndTasks(Coordinator& coordinator,
                                              const v1::EndTasksRequest& request) {
  ABSL_RETURN_IF_ERROR(CheckTransferId(request.request_id()));
  ABSL_RETURN_IF_ERROR(coordinator.store().Write([&](store::Db& db) {
    store::DeleteTasksWithoutScores(db, request.request_id());
    return absl::OkStatus();
  }));
  ABSL_RETURN_IF_ERROR(RemoveTree(coordinator.artifacts().Request(request.request_id())));
  return v1::EndTasksResponse();
}

void AddPredictions(RunChange& change, std::string_view owner, int64_t step) {
  const v1::PredictionsSpec& wanted = change.spec().predictions();
  for (const std::string& split : wanted.splits()) {
    v1::Task task;
    task.set_split(split);
    task.set_format(wanted.format());
    *task.mutable_keep() = wanted.keep();
    QueueTask(change, owner, step, task);
  }
}

}  // namespace runctl::server
