#include "common/run_log.h"

#include <fcntl.h>

#include <algorithm>
#include <span>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/output.h"
#include "common/text.h"
#include "common/unicode.h"

namespace runctl {
namespace {

constexpr size_t kTailBytes = 2500;
constexpr size_t kTailLines = 12;

}  // namespace

void RunLog::Append(std::string_view output) {
  if (output.empty()) return;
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
  std::vector<std::string> lines;
  for (const std::string_view raw : absl::StrSplit(tail_, '\n')) {
    std::string line = ScreenLine(raw);
    absl::StripTrailingAsciiWhitespace(&line);
    if (!line.empty()) lines.push_back(std::move(line));
  }
  return Printable(absl::StrJoin(std::span(lines).last(std::min(lines.size(), kTailLines)), "\n"));
}

std::string RunLog::WithTail(std::string_view what) const {
  const std::string tail = Tail();
  return absl::StrCat(what, tail.empty() ? "" : ". Its last output:\n", tail);
}

absl::Status RunLog::Write(std::string_view output) {
  if (!file_.valid()) {
    ABSL_RETURN_IF_ERROR(CreateRunFolders(ParentPath(path_)));
    ABSL_ASSIGN_OR_RETURN(file_, OpenFile(path_, O_WRONLY | O_CREAT | O_TRUNC));
  }
  return WriteAll(file_.get(), output, path_);
}

}  // namespace runctl
