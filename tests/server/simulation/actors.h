#ifndef RUNCTL_TESTS_SERVER_SIMULATION_ACTORS_H_
#define RUNCTL_TESTS_SERVER_SIMULATION_ACTORS_H_

#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/server/simulation/trainer.h"
#include "tests/server/simulation/world.h"

namespace runctl::test {

// A process that calls the server. Replies can arrive after it has moved on, or died.
class Actor {
 public:
  explicit Actor(World& world) : world_(world) {}
  Actor(const Actor&) = delete;
  Actor& operator=(const Actor&) = delete;
  virtual ~Actor() = default;

  // Does one thing that it could do next.
  virtual void Act() = 0;
  virtual void Die();

 protected:
  // Lets the trainer act, and lets go of it once it is done. False if there is none.
  bool RunTrainer();
  // Whether the reply is to the call that it still waits for. If so, the next call is a new one.
  bool Accept(bool answered, const std::string& request_id);

  World& world_;
  std::string request_id_ = UniqueId();
  std::shared_ptr<SimulatedTrainer> trainer_;
};

// Of one slot.
class SimulatedWorker final : public Actor {
 public:
  using Actor::Actor;
  void Act() override;
  // Either the trainer alone, which is reported, or the whole machine, which is not.
  void Die() override;

 private:
  std::string node_ = absl::StrCat(world_.dice.Below(1 << 30));
};

class SimulatedEvaluator final : public Actor {
 public:
  using Actor::Actor;
  void Act() override;
  void Die() override;

 private:
  v1::JobOutcome Evaluate(const v1::Job& job);

  std::shared_ptr<v1::Job> job_;
};

// The part of an evaluator that watches a folder, and creates stop files.
class SimulatedWatcher final : public Actor {
 public:
  using Actor::Actor;
  void Act() override;
};

// A person who starts the script of an attached run again until that has ended.
class SimulatedUser final : public Actor {
 public:
  SimulatedUser(World& world, std::string run)
      : Actor(world), run_(std::move(run)), spec_(world.scripts.at(run_).Spec()) {}
  void Act() override;

 private:
  const std::string run_;
  const v1::RunSpec spec_;
};

}  // namespace runctl::test

#endif  // RUNCTL_TESTS_SERVER_SIMULATION_ACTORS_H_
