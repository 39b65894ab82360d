#ifndef RUNCTL_SERVER_CORE_LAUNCHES_H_
#define RUNCTL_SERVER_CORE_LAUNCHES_H_

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "runctl/v1/run.pb.h"

namespace runctl::server {

// A job's name is "runctl-OWNER-SHAPE-RANDOM", so the engine's own list says all that a restarted
// server has to know. Empty for a daemon that is in no job.
std::string_view ShapeOfJob(std::string_view name);

// What the launcher and the operations tell each other. Thread-safe.
class Launches {
 public:
  struct Offer {
    // "Slurm" or "Kubernetes"; empty without a launcher.
    std::string engine;
    std::set<std::string> labels;
    bool gpus = false;
    bool images = false;

    bool Serves(const std::set<std::string>& wanted_labels, std::string_view image) const;
  };

  // As of the launcher's last pass.
  struct View {
    std::vector<v1::LaunchedJob> jobs;
    // By run: the title of its workers' job.
    std::map<int64_t, std::string> titles;
    // By run: what it waits for, and what its next evaluation does.
    std::map<int64_t, std::string> for_workers;
    std::map<int64_t, std::string> for_evaluator;
    // The names of the jobs that get no further work.
    std::set<std::string, std::less<>> closed;
    std::string error;
  };

  // Before there are threads.
  void SetOffer(Offer offer) { offer_ = std::move(offer); }
  const Offer& offer() const { return offer_; }

  void Publish(View view);
  std::shared_ptr<const View> view() const;

  // A daemon of that job has been given work, which may be over before the next pass.
  void NoteWork(const std::string& job);
  std::set<std::string> TakeWork();

 private:
  Offer offer_;
  mutable absl::Mutex mutex_;
  std::shared_ptr<const View> view_ ABSL_GUARDED_BY(mutex_) = std::make_shared<View>();
  std::set<std::string> worked_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_CORE_LAUNCHES_H_
