#ifndef RUNCTL_COMMON_RUN_LOG_H_
#define RUNCTL_COMMON_RUN_LOG_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "common/files.h"

namespace runctl {

// Takes a child's output to its log file, and remembers the end of it. Output that the disk
// refuses, or that passes the limit, is left out of the file and never stops the run.
class RunLog {
 public:
  static constexpr int64_t kDefaultLimit = 100'000'000;

  explicit RunLog(std::string path, int64_t limit = kDefaultLimit)
      : path_(std::move(path)), limit_(limit), room_(limit) {}

  void Append(std::string_view output);

  // The last few lines, printable.
  std::string Tail() const;
  // `what` happened to the process, followed by those lines.
  std::string WithTail(std::string_view what) const;

 private:
  absl::Status Write(std::string_view output);

  const std::string path_;
  const int64_t limit_;
  // Negative once the limit was passed.
  int64_t room_;
  Fd file_;
  std::string tail_;
};

}  // namespace runctl

#endif  // RUNCTL_COMMON_RUN_LOG_H_
