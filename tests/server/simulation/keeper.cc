#include "tests/server/simulation/keeper.h"

#include <ranges>
#include <utility>

#include "server/ops/runs/submissions.h"
#include "tests/support/spec.h"

namespace runctl::test {

void Keeper::Backup() {
  backup_ = world_.server.Backup();
  in_backup_ = Listed();
}

size_t Keeper::Restore() {
  const Paths before = Listed();
  world_.server.Restore(std::exchange(backup_, ""));
  size_t forgotten = 0;
  for (const auto& [run, known] : Listed()) {
    for (const std::string& path : known) {
      if (!Exists(path)) world_.lost_paths.insert(path);
    }
    for (const std::string& path : before.at(run)) {
      if (!in_backup_.at(run).contains(path) && Exists(path))
        forgotten += orphans_[run].insert(path).second ? 1 : 0;
    }
  }
  return forgotten;
}

int64_t Keeper::CollectGarbage() {
  v1::CollectGarbageRequest request;
  if (world_.dice.Percent(20)) request.add_states(v1::RUN_STATE_FAILED);
  if (world_.dice.Percent(10)) request.set_experiment("another");
  if (world_.dice.Percent(10)) request.mutable_older_than()->set_seconds(100'000);
  request.set_only_best(!has_backup() && world_.dice.Percent(30));

  std::set<std::string> wanted;
  for (const auto& [id, paths] : Listed()) {
    const v1::Run run = world_.server.Status(id);
    const std::vector<v1::Checkpoint> stored = world_.server.Checkpoints(id);
    for (size_t i = 0; i < stored.size(); ++i) {
      if (!MayLose(run, stored, i, request) && Exists(stored[i].path()))
        wanted.insert(stored[i].path());
    }
  }
  const int64_t removed = world_.server.Gc(request).checkpoints();
  for (const std::string& path : wanted) EXPECT_TRUE(Exists(path)) << "gc removed " << path;
  return removed;
}

bool Keeper::MayLose(const v1::Run& run, const std::vector<v1::Checkpoint>& stored, size_t index,
                     const v1::CollectGarbageRequest& request) const {
  const bool failed = run.state() == v1::RUN_STATE_FAILED;
  if (!run.has_ended_at() || request.has_experiment() || request.has_older_than() ||
      (!request.states().empty() && !failed))
    return false;
  if (stored[index].best() || world_.corrupt_paths.contains(run.best().path())) return false;
  const bool resumes = failed && index + 1 == stored.size();
  return request.only_best() ||
         !(resumes || world_.scripts.at(run.id()).IsKept(stored[index].step()));
}

bool Keeper::FineTune(const std::string& run) {
  v1::SubmitRunRequest request;
  *request.mutable_spec() = Spec({"init.run='" + run + "'"});
  const auto response = server::SubmitRun(world_.server.coordinator(), Admin(), request);
  if (!response.ok()) return false;
  Must(world_.server.Pause(response->run().id()));
  const std::string path = world_.server.Status(run).best().path();
  if (Exists(path)) origins_.insert(path);
  // The backup lacks that run, and with it the promise.
  backup_.clear();
  return true;
}

void Keeper::Delete(const std::string& run) {
  Must(world_.server.Delete(run));
  world_.deleted.insert(run);
  orphans_.erase(run);
  // A run that it brought back would have no files.
  backup_.clear();
}

void Keeper::CheckPromises() const {
  for (const std::string& path : orphans_ | std::views::values | std::views::join)
    EXPECT_TRUE(Exists(path)) << "an orphan is gone: " << path;
  for (const std::string& path : origins_)
    EXPECT_TRUE(Exists(path)) << "init.run has lost " << path;
}

Keeper::Paths Keeper::Listed() const {
  Paths paths;
  for (const std::string& run : std::views::keys(world_.scripts)) {
    if (world_.deleted.contains(run)) continue;
    std::set<std::string>& own = paths[run];
    for (const v1::Checkpoint& checkpoint : world_.server.Checkpoints(run))
      own.insert(checkpoint.path());
  }
  return paths;
}

}  // namespace runctl::test
