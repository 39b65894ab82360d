// Makes a training loop of your own the trainer of a run. It needs no libtorch.
//
//   runctl::Run run({.save = [&](const std::string& folder) { ... }, .name = "mine"});
//   if (!run.resume_from().empty()) { ... }
//   for (int64_t step = run.step() + 1; run.Continue(); ++step) {
//     run.Log(step, {{"loss", Update()}});
//   }
//   run.Finish();

#ifndef RUNCTL_CLIENT_CPP_INCLUDE_RUNCTL_CLIENT_H_
#define RUNCTL_CLIENT_CPP_INCLUDE_RUNCTL_CLIENT_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "runctl/params.h"

namespace runctl {

struct RunOptions {
  // Writes all of the loop's state into an empty folder. Without it there are no checkpoints.
  std::function<void(const std::string& folder)> save;

  // The rest is for a program that no worker started, which attaches itself as this run.
  std::string name;
  // YAML or JSON, with keys such as `early_stopping`.
  std::string spec;
  // Replace the process that is training the run.
  bool take_over = false;
  // Go on with a run that has ended, or with other limits.
  bool extend = false;
  // Delete the run, and start it anew.
  bool restart = false;
  // As the flags of `runctl`.
  std::string home;
  std::string server;
  std::string token_file;
  std::string ca_file;
};

// One attempt at a run. Use it from one thread. Its methods throw std::runtime_error if the run is
// cancelled, has failed or is in other hands, and std::invalid_argument if they are misused. After
// an early stop they do nothing. It handles SIGTERM, SIGINT and SIGHUP, by making Continue save and
// return false.
class [[gnu::visibility("default")]] Run {
 public:
  using Values = std::map<std::string, double>;

  explicit Run(const RunOptions& options);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  // Without Finish, the program counts as having failed.
  ~Run();

  const std::string& id() const;
  int64_t seed() const;
  const Params& params() const;
  // The folder to restore the loop's state from; empty to start afresh.
  const std::string& resume_from() const;
  // The highest step so far; at first that of resume_from(), or 0.
  int64_t step() const;

  // Call it before each update. It saves if that is due, and waits at the evaluation lag bound.
  // False means leave the loop: for an early stop, a limit, a stop, a pause or a signal.
  bool Continue();

  // Does not wait for the network. A name with no slash goes under "train/". Each series' steps
  // must rise.
  void Log(int64_t step, const Values& values);

  // Hands in validation results, by bare names such as "loss", for the verdict on `step`.
  void Report(int64_t step, const Values& metrics);

  // What to multiply the learning rate by for the next update.
  double plateau_factor() const;

  // Whether Continue ended the loop for a pause or a signal, with training unfinished.
  bool interrupted() const;

  // Saves the last step, and waits until all is stored.
  void Finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace runctl

#endif  // RUNCTL_CLIENT_CPP_INCLUDE_RUNCTL_CLIENT_H_
