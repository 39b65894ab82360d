#ifndef RUNCTL_COMMON_LOG_H_
#define RUNCTL_COMMON_LOG_H_

#include <string_view>

#include "absl/strings/str_cat.h"

namespace runctl {

// Writes the time and `message`, made printable, to standard error. Thread-safe.
void LogLine(std::string_view message);

// Logs the concatenation of its arguments.
template <typename... Parts>
void Log(const Parts&... parts) {
  LogLine(absl::StrCat(parts...));
}

}  // namespace runctl

#endif  // RUNCTL_COMMON_LOG_H_
