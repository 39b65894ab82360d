#include "server/coordinator/janitor.h"

#include <optional>
#include <set>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/checkpoint_name.h"
#include "common/files.h"
#include "server/coordinator/artifacts.h"
#include "server/coordinator/submissions.h"
#include "server/store/checkpoints.h"
#include "server/store/evaluations.h"

namespace runctl::server {
namespace {

// The paths in a run's folder that can go: all of it if the run does not exist.
absl::StatusOr<std::vector<std::string>> FindGarbage(Coordinator& coordinator,
                                                     const std::string& run_id) {
  // Listed before the rows are read, so that the rows are at least as new as the listing.
  const std::string folder = coordinator.artifacts().Checkpoints(run_id);
  const std::vector<std::string> entries = ListFolder(folder);
  const std::string predictions = coordinator.artifacts().Predictions(run_id);
  const std::vector<std::string> predicted = ListFolder(predictions);
  std::vector<std::string> garbage;
  ABSL_RETURN_IF_ERROR(coordinator.store().Read([&](store::Db& db) {
    const std::optional<store::RunRow> run = store::RunById(db, run_id);
    if (!run) {
      garbage.push_back(coordinator.artifacts().Run(run_id));
      return absl::OkStatus();
    }
    // A file that is being written has a longer name than its task's.
    std::set<std::string> wanted;
    for (const store::EvaluationRow& task : store::ListPredictions(db, run->key))
      wanted.insert(
          coordinator.artifacts().Output(run_id, task, store::Decode<v1::Task>(db, task.task)));
    for (const std::string& name : predicted) {
      const std::string path = absl::StrCat(predictions, "/", name);
      if (!wanted.contains(run->ended_at ? path : path.substr(0, path.rfind(".partial-"))))
        garbage.push_back(path);
    }
    const int64_t newest = store::SavedStep(db, run->key);
    for (const std::string& entry : entries) {
      const std::optional<CheckpointName> name = CheckpointName::Parse(entry);
      if (!name) continue;
      const auto row = store::FindCheckpoint(db, run->key, name->step);
      const bool stored = row && row->attempt == name->attempt && name->ToString() == entry;
      // A script keeps a link where it saved, by which it notices files that come too late.
      const bool on_its_way = run->HasLiveAttempt() && name->attempt == run->attempt &&
                              (name->step > newest || (row && name->ToString() != entry));
      if (!stored && !on_its_way) garbage.push_back(absl::StrCat(folder, "/", entry));
    }
    return absl::OkStatus();
  }));
  return garbage;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> FindOrphans(Coordinator& coordinator) {
  std::vector<std::string> orphans;
  for (const std::string& name : ListFolder(coordinator.artifacts().Runs())) {
    if (!IsRunId(name)) continue;
    ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> garbage, FindGarbage(coordinator, name));
    orphans.insert(orphans.end(), garbage.begin(), garbage.end());
  }
  return orphans;
}

absl::Status RemoveAll(const std::vector<std::string>& paths) {
  absl::Status status;
  for (const std::string& path : paths) status.Update(RemoveTree(path));
  return status;
}

absl::Status CleanFolders(Coordinator& coordinator) {
  std::vector<store::CleanupRow> cleanups;
  ABSL_RETURN_IF_ERROR(coordinator.store().Read([&](store::Db& db) {
    cleanups = store::ListCleanups(db);
    return absl::OkStatus();
  }));
  absl::Status result;
  std::vector<int64_t> finished;
  for (const store::CleanupRow& cleanup : cleanups) {
    ABSL_ASSIGN_OR_RETURN(const auto garbage, FindGarbage(coordinator, cleanup.run_id));
    const absl::Status removed = RemoveAll(garbage);
    if (removed.ok()) finished.push_back(cleanup.id);
    result.Update(removed);
  }
  if (finished.empty()) return result;
  result.Update(coordinator.store().Write([&](store::Db& db) {
    for (const int64_t id : finished) store::FinishCleanup(db, id);
    return absl::OkStatus();
  }));
  return result;
}

}  // namespace runctl::server
