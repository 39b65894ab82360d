// Seeded fault simulation of the coordinator. RUNCTL_SEEDS sets how many seeds run, and
// RUNCTL_FIRST_SEED where they start.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "common/home.h"
#include "server/coordinator/queries.h"
#include "server/coordinator/sweeps.h"
#include "server/coordinator/user_actions.h"
#include "server/store/db.h"
#include "server/store/ranks.h"
#include "server/store/runs.h"
#include "tests/server/simulation/world.h"
#include "tests/support/spec.h"

namespace runctl::test {
namespace {

constexpr int kStormyEvents = 500;
constexpr int kCalmEventLimit = 20'000;
constexpr size_t kCorruptions = 3;

constexpr int kSweepAtOnce = 2;

// How often the seeds came to each kind of event.
using Coverage = std::map<std::string, size_t>;

class Simulation {
 public:
  explicit Simulation(uint64_t seed) : world_(seed) {
    if (is_sweep_) SubmitSweep();
    for (int i = world_.dice.Below(2); i < 2 && !is_sweep_; ++i) {
      const Script script(world_.dice);
      runs_.push_back(world_.server.Submit(script.Overrides()));
      world_.scripts.emplace(runs_.back(), script);
    }
  }

  void Run(Coverage& coverage) {
    for (int event = 0; !AllEnded() && !testing::Test::HasFailure(); ++event) {
      ASSERT_LT(event, kStormyEvents + kCalmEventLimit) << "the runs do not converge";
      world_.calm = event >= kStormyEvents;
      Happen();
      if (!world_.touched.empty()) CheckSeats();
      for (const std::string& run : std::exchange(world_.touched, {})) CheckInvariants(run);
    }
    // What is still on its way must not change an ended run.
    for (SimulatedWorker& worker : workers_) worker.Die();
    world_.calm = true;
    while (world_.calls_in_flight() > 0) world_.DeliverOne();
    for (const std::string& run : runs_) {
      CheckInvariants(run);
      CheckResult(run);
      coverage["preempted"] += world_.server.Events(run, "preempted").size();
      coverage["pruned"] +=
          world_.server.Status(run).stop_reason() == v1::STOP_REASON_PRUNED ? 1 : 0;
      for (const v1::Event& event : world_.server.Events(run, "queued"))
        coverage["rank lost"] += absl::StrContains(event.message(), " of rank ") ? 1 : 0;
    }
  }

 private:
  void SubmitSweep() {
    v1::SubmitSweepRequest request;
    (*request.mutable_sweep()->mutable_grid())["seed"].mutable_list()->add_items()->set_integer(0);
    request.mutable_sweep()->set_max_concurrent(kSweepAtOnce);
    request.mutable_sweep()->mutable_asha()->set_factor(2);
    const std::array scripts = {Script(world_.dice), Script(world_.dice), Script(world_.dice)};
    for (const Script& script : scripts)
      *request.add_members()->mutable_spec() = Spec(script.Overrides());
    const std::string experiment =
        Must(server::SubmitSweep(world_.server.coordinator(), request)).experiment();
    for (const Script& script : scripts) {
      runs_.push_back(world_.server.Status(absl::StrCat(experiment, ".", runs_.size() + 1)).id());
      world_.scripts.emplace(runs_.back(), script);
    }
  }

  // Every running run has a seat for each of its ranks, and a sweep keeps to its limit.
  void CheckSeats() {
    Must(world_.server.coordinator().store().Read([&](store::Db& db) {
      const std::vector<store::RunRow> running =
          store::FindRuns(db, {.states = {v1::RUN_STATE_RUNNING}});
      EXPECT_TRUE(!is_sweep_ || running.size() <= kSweepAtOnce);
      for (const store::RunRow& run : running) {
        const auto is_own = [&](const store::RankRow& rank) {
          return rank.run == run.key && rank.attempt == run.attempt;
        };
        EXPECT_EQ(std::ranges::count_if(store::ListRanks(db), is_own),
                  world_.scripts.at(run.id).replicas);
      }
      return absl::OkStatus();
    }));
  }

  // When a run is pruned depends on timing, but it must be at a rung, and for a reason.
  void CheckPruning(const Script& script, int64_t step) {
    const int64_t rung = (step + script.evaluate_every - 1) / script.evaluate_every;
    const double own = BestLoss(script, rung);
    EXPECT_TRUE(is_sweep_ && std::has_single_bit(static_cast<uint64_t>(rung)));
    EXPECT_TRUE(std::isinf(own) || std::ranges::any_of(world_.scripts, [&](const auto& other) {
                  return BestLoss(other.second, rung) < own;
                }));
  }

  bool AllEnded() const { return ended_.size() == runs_.size(); }

  void Happen() {
    Dice& dice = world_.dice;
    const std::string& run = runs_[dice.Below(runs_.size())];
    if (world_.Fault(3)) {
      InjectFault(run);
      world_.touched.insert(runs_.begin(), runs_.end());
    } else if (dice.Percent(3)) {
      world_.server.Pass(absl::Seconds(1));
      world_.touched.insert(runs_.begin(), runs_.end());
      if (world_.server.Status(run).state() == v1::RUN_STATE_PAUSED)
        Must(world_.server.Resume(run));
    } else if (dice.Percent(std::min(95, 20 * static_cast<int>(world_.calls_in_flight())))) {
      world_.DeliverOne();
    } else {
      dice.Percent(50) ? workers_[dice.Below(workers_.size())].Act()
                       : evaluators_[dice.Below(evaluators_.size())].Act();
    }
  }

  void InjectFault(const std::string& run) {
    Dice& dice = world_.dice;
    const int kind = dice.Below(10);
    if (kind < 3) {
      workers_[dice.Below(workers_.size())].Die();
    } else if (kind < 5) {
      evaluators_[dice.Below(evaluators_.size())].Die();
    } else if (kind == 5) {
      world_.server.RestartServer();
    } else if (kind == 6) {
      world_.server.Pass(2 * Harness::kLease);  // Every daemon was frozen, and wakes up stale.
    } else if (kind == 7) {
      v1::PauseRunRequest request;
      request.set_run(run);
      server::PauseRun(world_.server.coordinator(), request).IgnoreError();
    } else if (const auto stored = world_.server.Checkpoints(run);
               !stored.empty() && world_.corrupt_paths.size() < kCorruptions) {
      world_.corrupt_paths.insert(stored[dice.Below(stored.size())].path());
    }
  }

  void CheckInvariants(const std::string& id) {
    const Script& script = world_.scripts.at(id);
    const v1::Run run = world_.server.Status(id);
    if (run.has_ended_at()) ended_.insert(id);
    EXPECT_EQ(run.has_ended_at(), ended_.contains(id)) << "an ended run came back";
    EXPECT_LE(run.evaluation_lag(), script.max_lag + 1);

    History losses;
    for (int64_t step = 1; step <= run.step(); ++step) losses[step] = script.TrainLoss(step);
    EXPECT_EQ(world_.server.Series(id, "train/loss"), losses);

    const History expected = RunSynchronously(script).valid;
    const History valid = world_.server.Series(id, "valid/loss");
    const auto same = [](const auto& a, const auto& b) {
      return a.first == b.first &&
             (a.second == b.second || (std::isnan(a.second) && std::isnan(b.second)));
    };
    EXPECT_EQ(std::ranges::mismatch(valid, expected, same).in1, valid.end())
        << "verdicts are out of order";

    int pending = 0;
    for (const v1::Checkpoint& checkpoint : world_.server.Checkpoints(id)) {
      EXPECT_TRUE(Exists(checkpoint.path())) << checkpoint.path();
      pending += checkpoint.pending() ? 1 : 0;
    }
    EXPECT_EQ(pending, run.evaluation_lag()) << "a checkpoint went before its verdict";
  }

  void CheckResult(const std::string& id) {
    const Script& script = world_.scripts.at(id);
    const v1::Run run = world_.server.Status(id);
    const bool pruned = run.stop_reason() == v1::STOP_REASON_PRUNED;
    if (pruned) CheckPruning(script, run.stop_step());
    const Expectation expected = RunSynchronously(script, pruned ? run.stop_step() : 0);
    EXPECT_EQ(
        std::tuple(run.state(), run.stop_reason(), run.stop_step(), run.step(), run.best().step()),
        std::tuple(expected.state, expected.reason, expected.stop_step, expected.stop_step,
                   expected.best_step))
        << run.error();
    EXPECT_EQ(world_.server.Series(id, "valid/loss").size(), expected.valid.size());
    History test;
    if (script.has_test && expected.best_step > 0 && expected.state == v1::RUN_STATE_SUCCEEDED) {
      test[expected.best_step] = static_cast<double>(expected.best_step);
    }
    EXPECT_EQ(world_.server.Series(id, "test/loss"), test);
    EXPECT_THAT(world_.server.Events(id, "replay_mismatch"), testing::IsEmpty());
  }

  World world_;
  const bool is_sweep_ = world_.dice.Percent(25);
  std::vector<std::string> runs_;
  std::set<std::string> ended_;
  std::array<SimulatedWorker, 3> workers_ = {SimulatedWorker(world_), SimulatedWorker(world_),
                                             SimulatedWorker(world_)};
  std::array<SimulatedEvaluator, 3> evaluators_ = {
      SimulatedEvaluator(world_), SimulatedEvaluator(world_), SimulatedEvaluator(world_)};
};

int Setting(const char* variable, int fallback) {
  int value = 0;
  return absl::SimpleAtoi(GetEnv(variable), &value) ? value : fallback;
}

TEST(SimulationTest, EverySeedEndsLikeTheSynchronousModel) {
  const int first = Setting("RUNCTL_FIRST_SEED", 0);
  Coverage coverage;
  for (int seed = first; seed < first + Setting("RUNCTL_SEEDS", 200) && !HasFailure(); ++seed) {
    SCOPED_TRACE(absl::StrCat("RUNCTL_FIRST_SEED=", seed));
    EXPECT_NO_THROW(Simulation(seed).Run(coverage));
  }
  if (Setting("RUNCTL_SEEDS", 200) < 200 || HasFailure()) return;
  for (const auto& [kind, count] : coverage) EXPECT_GT(count, 0) << "no seed came to: " << kind;
}

}  // namespace
}  // namespace runctl::test
