#ifndef RUNCTL_TESTS_SERVER_SIMULATION_WORLD_H_
#define RUNCTL_TESTS_SERVER_SIMULATION_WORLD_H_

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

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
  void DropCalls() { in_flight_.clear(); }
  size_t calls_in_flight() const { return in_flight_.size(); }

  Dice dice;
  Harness server;
  // By run id.
  std::map<std::string, Script> scripts;
  std::set<std::string> deleted;
  // The checkpoints that a fault has damaged, and those that a restored database wrongly has.
  std::set<std::string> corrupt_paths;
  std::set<std::string> lost_paths;
  // Enough to retry, and too few to fail a run.
  int evaluation_errors_left = 2;
  bool calm = false;
  // The runs that events have reached since their invariants were last checked.
  std::set<std::string> touched;

 private:
  std::vector<Call> in_flight_;
};

}  // namespace runctl::test

#endif  // RUNCTL_TESTS_SERVER_SIMULATION_WORLD_H_
