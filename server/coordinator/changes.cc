#include "server/coordinator/changes.h"

namespace runctl::server {

Changes::Subscription::Subscription(Changes& changes, std::string_view topic) : changes_(changes) {
  const absl::MutexLock lock(changes_.mutex_);
  entry_ = changes_.subscriptions_.emplace(topic, this);
}

Changes::Subscription::~Subscription() {
  const absl::MutexLock lock(changes_.mutex_);
  changes_.subscriptions_.erase(entry_);
}

void Changes::Subscription::Wait(absl::Duration timeout) {
  const absl::MutexLock lock(mutex_);
  mutex_.AwaitWithTimeout(absl::Condition(&changed_), timeout);
  changed_ = false;
}

void Changes::Subscription::Wake() {
  const absl::MutexLock lock(mutex_);
  changed_ = true;
}

void Changes::Notify(std::string_view topic) {
  const absl::MutexLock lock(mutex_);
  for (auto [entry, end] = subscriptions_.equal_range(topic); entry != end; ++entry) {
    entry->second->Wake();
  }
}

}  // namespace runctl::server
