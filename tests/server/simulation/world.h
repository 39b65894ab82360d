#ifndef RUNCTL_TESTS_SERVER_SIMULATION_WORLD_H_
#define RUNCTL_TESTS_SERVER_SIMULATION_WORLD_H_

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/server/harness.h"
#include "tests/server/simulation/model.h"

namespace runctl::test {

// What the simulated daemons share: the coordinator, the network to it, and the disk.
class World {
 public:
  // Delivering a call runs it on the coordinator. Its argument says whether the reply gets back.
  using Call = std::function<void(bool answered)>;

  explicit World(uint64_t seed);

  // True by chance, and never once the world is calm.
  bool Fault(int percent) { return !calm && dice.Percent(percent); }

  void Post(Call call) { in_flight_.push_back(std::move(call)); }
  // Takes any call in flight, and delivers it, drops it, or delivers it and keeps a copy for later.
  void DeliverOne();
  size_t calls_in_flight() const { return in_flight_.size(); }

  Dice dice;
  Harness server;
  // By run id.
  std::map<std::string, Script> scripts;
  std::set<std::string> corrupt_paths;
  // Enough to retry, and too few to fail a run.
  int evaluation_errors_left = 2;
  bool calm = false;
  // The runs that events have reached since their invariants were last checked.
  std::set<std::string> touched;

 private:
  std::vector<Call> in_flight_;
};

// A worker of one slot and its trainer, which as a later rank of a group only keeps its lease.
// Replies can arrive after it has moved on, or died.
class SimulatedWorker {
 public:
  explicit SimulatedWorker(World& world) : world_(world) {}

  // Does one thing that it could do next.
  void Act();
  // Either the trainer alone, which is reported, or the whole machine, which is not.
  void Die();

 private:
  struct Attempt {
    v1::AttemptId id;
    int rank = 0;
    std::string node;
    int64_t step = 0;
    int64_t saved_step = 0;
    std::vector<int64_t> evaluation_points;
    std::vector<v1::Report> reports;
    v1::TrainResponse directive;
    bool over = false;
  };

  void PostExit();
  void Begin(const v1::AttemptId& id, int rank);
  void Follow(const std::shared_ptr<Attempt>& attempt);
  void Train(Attempt& attempt);
  void Save(Attempt& attempt, bool evaluate);
  void Transmit(const std::shared_ptr<Attempt>& attempt);

  World& world_;
  std::string request_id_ = UniqueId();
  std::string node_ = absl::StrCat(world_.dice.Below(1 << 30));
  std::shared_ptr<Attempt> attempt_;
};

class SimulatedEvaluator {
 public:
  explicit SimulatedEvaluator(World& world) : world_(world) {}

  void Act();
  void Die();

 private:
  v1::JobOutcome Evaluate(const v1::Job& job);

  World& world_;
  std::string request_id_ = UniqueId();
  std::shared_ptr<v1::Job> job_;
};

}  // namespace runctl::test

#endif  // RUNCTL_TESTS_SERVER_SIMULATION_WORLD_H_
