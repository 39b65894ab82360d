#include "common/log.h"

#include <unistd.h>

#include "absl/time/clock.h"
#include "common/files.h"
#include "common/unicode.h"

namespace runctl {

void LogLine(std::string_view message) {
  const std::string time =
      absl::FormatTime("%Y-%m-%d %H:%M:%E3S", absl::Now(), absl::LocalTimeZone());
  // One write, so that lines do not interleave. A log that cannot be written stops nothing.
  WriteAll(STDERR_FILENO, absl::StrCat(time, " ", Printable(message), "\n"), "the log")
      .IgnoreError();
}

}  // namespace runctl
