#ifndef RUNCTL_TESTS_SERVER_SIMULATION_KEEPER_H_
#define RUNCTL_TESTS_SERVER_SIMULATION_KEEPER_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tests/server/simulation/world.h"

namespace runctl::test {

// An administrator who backs up, restores, collects garbage and deletes, and who checks that none
// of it costs a checkpoint that a user may still want.
class Keeper {
 public:
  explicit Keeper(World& world) : world_(world) {}

  void Backup();
  bool has_backup() const { return !backup_.empty(); }
  // Uses the backup up. Returns how many checkpoints the database has forgotten.
  size_t Restore();
  // With random filters. Returns how many checkpoints went.
  int64_t CollectGarbage();
  // Submits a run that starts from an ended one and never trains. False if that is refused.
  bool FineTune(const std::string& run);
  // Of an ended run.
  void Delete(const std::string& run);

  void CheckPromises() const;

 private:
  // By run.
  using Paths = std::map<std::string, std::set<std::string>>;

  Paths Listed() const;
  bool MayLose(const v1::Run& run, const std::vector<v1::Checkpoint>& stored, size_t index,
               const v1::CollectGarbageRequest& request) const;

  World& world_;
  std::string backup_;
  // What the backup knows is no orphan, even if the server gives it up as soon as it starts.
  Paths in_backup_;
  // Only `delete` and `gc --orphans` may remove these, and nothing those.
  Paths orphans_;
  std::set<std::string> origins_;
};

}  // namespace runctl::test

#endif  // RUNCTL_TESTS_SERVER_SIMULATION_KEEPER_H_
