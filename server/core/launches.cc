#include "server/core/launches.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_split.h"

namespace runctl::server {

std::string_view ShapeOfJob(std::string_view name) {
  if (name.empty()) return name;
  const std::vector<std::string_view> words = absl::StrSplit(name, '-');
  return words.size() == 4 ? words[2] : name;
}

bool Launches::Offer::Serves(const std::set<std::string>& wanted_labels,
                             std::string_view image) const {
  return !engine.empty() && std::ranges::includes(labels, wanted_labels) &&
         (images || image.empty());
}

void Launches::Publish(View view) {
  auto shared = std::make_shared<const View>(std::move(view));
  const absl::MutexLock lock(mutex_);
  view_ = std::move(shared);
}

std::shared_ptr<const Launches::View> Launches::view() const {
  const absl::MutexLock lock(mutex_);
  return view_;
}

void Launches::NoteWork(const std::string& job) {
  if (job.empty() || offer_.engine.empty()) return;
  const absl::MutexLock lock(mutex_);
  worked_.insert(job);
}

std::set<std::string> Launches::TakeWork() {
  const absl::MutexLock lock(mutex_);
  return std::exchange(worked_, {});
}

}  // namespace runctl::server
