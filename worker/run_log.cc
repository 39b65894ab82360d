#include "worker/run_log.h"

#include <fcntl.h>

#include <algorithm>
#include <span>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/text.h"
#include "common/unicode.h"

namespace runctl::worker {
namespace {

constexpr size_t kTailBytes = 1500;
constexpr size_t kTailLines = 8;

}  // namespace

void RunLog::Append(std::string_view output) {
  tail_ += output;
  if (tail_.size() > kTailBytes) tail_.erase(0, tail_.size() - kTailBytes);
  if (room_ < 0) return;
  Write(output.substr(0, room_)).IgnoreError();
  room_ -= std::ssize(output);
  if (room_ < 0) {
    Write(absl::StrCat("\n[the log passed its limit of ", ShortBytes(limit_),
                       "; the rest is left out]\n"))
        .IgnoreError();
  }
}

std::string RunLog::Tail() const {
  const std::vector<std::string_view> lines = absl::StrSplit(tail_, '\n', absl::SkipEmpty());
  return Printable(absl::StrJoin(std::span(lines).last(std::min(lines.size(), kTailLines)), "\n"));
}

absl::Status RunLog::Write(std::string_view output) {
  if (!file_.valid()) {
    ABSL_RETURN_IF_ERROR(CreateFolders(ParentPath(path_)));
    ABSL_ASSIGN_OR_RETURN(file_, OpenFile(path_, O_WRONLY | O_CREAT | O_TRUNC));
  }
  return WriteAll(file_.get(), output, path_);
}

}  // namespace runctl::worker
