#ifndef RUNCTL_SERVER_COORDINATOR_CHANGES_H_
#define RUNCTL_SERVER_COORDINATOR_CHANGES_H_

#include <map>
#include <string>
#include <string_view>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace runctl::server {

// Wakes threads that wait for the database to change. A topic is a run's id, or one of the
// constants below. Waking carries no data: the thread reads the database again. Thread-safe.
class Changes {
 public:
  static constexpr std::string_view kQueue = "queue";
  static constexpr std::string_view kJobs = "jobs";
  static constexpr std::string_view kCleanups = "cleanups";
  static constexpr std::string_view kNotices = "notices";

  // Subscribe first and read second, and no change can slip between the two.
  class Subscription {
   public:
    Subscription(Changes& changes, std::string_view topic);
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    ~Subscription();

    // Returns after `timeout`, or sooner if there was a change since the last call.
    void Wait(absl::Duration timeout);
    void Wake();

   private:
    Changes& changes_;
    std::multimap<std::string, Subscription*, std::less<>>::iterator entry_;
    absl::Mutex mutex_;
    bool changed_ ABSL_GUARDED_BY(mutex_) = false;
  };

  void Notify(std::string_view topic);

 private:
  absl::Mutex mutex_;
  std::multimap<std::string, Subscription*, std::less<>> subscriptions_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_COORDINATOR_CHANGES_H_
