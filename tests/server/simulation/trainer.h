#ifndef RUNCTL_TESTS_SERVER_SIMULATION_TRAINER_H_
#define RUNCTL_TESTS_SERVER_SIMULATION_TRAINER_H_

#include <memory>
#include <string>
#include <vector>

#include "tests/server/simulation/world.h"

namespace runctl::test {

// One attempt of any kind of run. Replies can arrive after its owner has let go of it.
class SimulatedTrainer : public std::enable_shared_from_this<SimulatedTrainer> {
 public:
  // A later rank of a group only keeps its lease. `node` is empty unless a worker holds it.
  SimulatedTrainer(World& world, const v1::AttemptId& id, int rank = 0, std::string node = "");

  // Trains a little, and sends what is not acknowledged.
  void Act();
  // Whether its process would exit now.
  bool done() const;
  // Tells the server that its process has, by itself or not.
  void PostExit() const;

 private:
  void Train();
  void Save(bool evaluate);
  void Conclude();
  void Transmit();
  bool over() const { return !reports_.empty() && reports_.back().has_end(); }

  World& world_;
  const Script script_;
  const v1::AttemptId id_;
  const int rank_;
  const std::string node_;
  int64_t step_ = 0;
  int64_t saved_step_ = 0;
  std::vector<int64_t> evaluation_points_;
  std::vector<v1::Report> reports_;
  v1::TrainResponse directive_;
};

}  // namespace runctl::test

#endif  // RUNCTL_TESTS_SERVER_SIMULATION_TRAINER_H_
