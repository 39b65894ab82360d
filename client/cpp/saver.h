#ifndef RUNCTL_CLIENT_CPP_SAVER_H_
#define RUNCTL_CLIENT_CPP_SAVER_H_

#include <functional>
#include <future>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "client/cpp/joining.h"

namespace runctl {

// Saves a user's loop, and reports its checkpoints and results in step order.
class Saver {
 public:
  using Write = std::function<void(const std::string& folder)>;

  Saver(const Attempt& attempt, Write write) : attempt_(attempt), write_(std::move(write)) {}

  bool can_save() const { return write_ != nullptr; }

  // Holds a result back until its step is saved or left, so that a crash cannot part the two.
  void Hold(v1::Report::Validated result) { held_ = std::move(result); }

  // Has the user's code write `saved.step`, and publishes that in the background.
  absl::Status Save(v1::Report::Saved saved);

  // Sends the result that is held, if there is one.
  absl::Status Release();

  // Waits until the last checkpoint is reported.
  absl::Status Flush();

 private:
  const Attempt& attempt_;
  Write write_;
  std::optional<v1::Report::Validated> held_;
  std::future<absl::Status> publishing_;
};

}  // namespace runctl

#endif  // RUNCTL_CLIENT_CPP_SAVER_H_
