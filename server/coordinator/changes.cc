#include "server/coordinator/changes.h"

#include <utility>

namespace runctl::server {

Changes::Callback::Callback(Changes& changes, std::string_view topic,
                            std::function<void()> on_change)
    : changes_(changes) {
  const absl::MutexLock lock(changes_.mutex_);
  entry_ = changes_.callbacks_.emplace(topic, std::move(on_change));
}

Changes::Callback::~Callback() {
  const absl::MutexLock lock(changes_.mutex_);
  changes_.callbacks_.erase(entry_);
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
  for (auto [entry, end] = callbacks_.equal_range(topic); entry != end; ++entry) {
    entry->second();
  }
}

}  // namespace runctl::server
