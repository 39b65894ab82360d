#include "server/coordinator/disk.h"

#include <sys/stat.h>

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/proto_enum.h"
#include "common/time.h"
#include "server/coordinator/artifacts.h"
#include "server/coordinator/janitor.h"
#include "server/coordinator/run_change.h"
#include "server/coordinator/settle.h"
#include "server/store/checkpoints.h"

namespace runctl::server {
namespace {

constexpr size_t kRunsInUsage = 1000;
// How far the file system's clock may be behind the server's.
constexpr absl::Duration kClockSkew = absl::Minutes(5);
// A client that is killed leaves its request's files behind.
constexpr absl::Duration kLongestRequest = absl::Hours(24);

int64_t TotalBytes(const std::vector<std::string>& paths) {
  int64_t bytes = 0;
  for (const std::string& path : paths) bytes += TreeBytes(path);
  return bytes;
}

absl::StatusOr<std::vector<store::RunRow>> AllRuns(Coordinator& coordinator) {
  std::vector<store::RunRow> runs;
  ABSL_RETURN_IF_ERROR(coordinator.store().Read([&](store::Db& db) {
    runs = store::FindRuns(db, {});
    return absl::OkStatus();
  }));
  return runs;
}

// The entries that were last used `age` ago, and before any of the live `runs` was submitted.
std::vector<std::string> FindIdleCache(const Coordinator& coordinator,
                                       const std::vector<store::RunRow>& runs, absl::Duration age) {
  absl::Time limit = coordinator.Now() - age;
  for (const store::RunRow& run : runs) {
    if (!run.ended_at && run.kind == RunKind::kBuiltin)
      limit = std::min(limit, run.submitted_at - kClockSkew);
  }
  std::vector<std::string> idle;
  for (const std::string& name : ListFolder(coordinator.artifacts().Cache())) {
    std::string path = absl::StrCat(coordinator.artifacts().Cache(), "/", name);
    struct stat info{};
    const absl::Time own_limit =
        name.starts_with(kRequestPrefix) ? coordinator.Now() - kLongestRequest : limit;
    if (stat(path.c_str(), &info) == 0 && absl::TimeFromTimespec(info.st_mtim) <= own_limit)
      idle.push_back(std::move(path));
  }
  return idle;
}

bool Matches(const store::RunRow& run, const v1::CollectGarbageRequest& request, absl::Time now) {
  return run.ended_at && now - *run.ended_at >= FromProto(request.older_than()) &&
         (!request.has_experiment() || run.experiment == request.experiment()) &&
         (request.states().empty() || std::ranges::count(request.states(), run.state) > 0);
}

// Returns the checkpoints that went, or would go.
absl::StatusOr<std::vector<store::CheckpointRow>> CollectRun(
    Coordinator& coordinator, int64_t key, const v1::CollectGarbageRequest& request) {
  std::vector<store::CheckpointRow> collected;
  const auto collect = [&](store::Db& db) {
    // It may have been resumed or deleted since it was listed.
    const store::RunRow run = store::RunByKey(db, key).value_or(store::RunRow());
    if (!Matches(run, request, coordinator.Now())) return absl::OkStatus();
    RunChange change(db, coordinator.Now(), run);
    collected = AllButTheBest(change);
    if (request.dry_run()) return absl::OkStatus();
    for (const store::CheckpointRow& checkpoint : collected)
      change.DeleteCheckpoint(checkpoint.step);
    return absl::OkStatus();
  };
  if (request.dry_run()) {
    ABSL_RETURN_IF_ERROR(coordinator.store().Read(collect));
  } else {
    ABSL_RETURN_IF_ERROR(
        coordinator.reserve().Spend([&] { return coordinator.store().Write(collect); }));
    ABSL_RETURN_IF_ERROR(coordinator.reserve().Spend([&] { return CleanFolders(coordinator); }));
  }
  return collected;
}

}  // namespace

absl::StatusOr<v1::GetDiskUsageResponse> GetDiskUsage(Coordinator& coordinator,
                                                      const v1::GetDiskUsageRequest& /*request*/) {
  using Usage = v1::GetDiskUsageResponse::RunUsage;
  ABSL_ASSIGN_OR_RETURN(const std::vector<store::RunRow> runs, AllRuns(coordinator));
  std::vector<Usage> usages;
  for (const store::RunRow& run : runs) {
    Usage& usage = usages.emplace_back();
    usage.set_id(run.id);
    usage.set_name(run.name);
    usage.set_state(run.state);
    usage.set_checkpoint_bytes(TreeBytes(coordinator.artifacts().Checkpoints(run.id)));
    usage.set_log_bytes(TreeBytes(coordinator.artifacts().Logs(run.id)) +
                        TreeBytes(coordinator.artifacts().Boards(run.id)));
    usage.set_workspace_bytes(TreeBytes(coordinator.artifacts().Workspace(run.id)) +
                              TreeBytes(coordinator.artifacts().Pinned(run.id)) +
                              TreeBytes(coordinator.artifacts().Predictions(run.id)));
  }
  std::ranges::stable_sort(usages, std::greater(), [](const Usage& usage) {
    return usage.checkpoint_bytes() + usage.log_bytes() + usage.workspace_bytes();
  });
  usages.resize(std::min(usages.size(), kRunsInUsage));

  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> orphans, FindOrphans(coordinator));
  v1::GetDiskUsageResponse response;
  response.mutable_runs()->Assign(usages.begin(), usages.end());
  response.set_database_bytes(coordinator.store().Bytes());
  response.set_artifact_bytes(TreeBytes(coordinator.artifacts().root()));
  response.set_cache_bytes(TreeBytes(coordinator.artifacts().Cache()));
  response.set_orphan_bytes(TotalBytes(orphans));
  return response;
}

absl::StatusOr<v1::CollectGarbageResponse> CollectGarbage(
    Coordinator& coordinator, const v1::CollectGarbageRequest& request) {
  for (const int number : request.states()) {
    const auto state = static_cast<v1::RunState>(number);
    if (policy::HasEnded(state)) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        "only succeeded, failed and cancelled runs are collected, not ", Word(state), " ones"));
  }
  v1::CollectGarbageResponse totals;
  // Orphans first: removing them needs no write, so it works on a full disk.
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> orphans, FindOrphans(coordinator));
  totals.set_orphan_bytes(TotalBytes(orphans));
  ABSL_ASSIGN_OR_RETURN(const std::vector<store::RunRow> runs, AllRuns(coordinator));
  // The cache belongs to no experiment and has no state.
  std::vector<std::string> cached;
  if (!request.has_experiment() && request.states().empty())
    cached = FindIdleCache(coordinator, runs, FromProto(request.older_than()));
  totals.set_cache_bytes(TotalBytes(cached));
  if (!request.dry_run()) {
    ABSL_RETURN_IF_ERROR(RemoveAll(orphans));
    ABSL_RETURN_IF_ERROR(RemoveAll(cached));
  }

  for (const store::RunRow& run : runs) {
    if (!Matches(run, request, coordinator.Now())) continue;
    ABSL_ASSIGN_OR_RETURN(const auto collected, CollectRun(coordinator, run.key, request));
    totals.set_checkpoints(totals.checkpoints() + std::ssize(collected));
    for (const store::CheckpointRow& checkpoint : collected) {
      totals.set_checkpoint_bytes(totals.checkpoint_bytes() + checkpoint.bytes);
    }
  }
  ABSL_ASSIGN_OR_RETURN(const int64_t free_bytes, coordinator.store().FreeBytes());
  totals.set_database_bytes(free_bytes);
  if (!request.dry_run()) {
    ABSL_RETURN_IF_ERROR(
        coordinator.reserve().Spend([&] { return coordinator.store().Compact(); }));
  }
  return totals;
}

}  // namespace runctl::server
