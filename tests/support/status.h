// Assertions on absl::Status. The packaged abseil has no library for its own matchers.

#ifndef RUNCTL_TESTS_SUPPORT_STATUS_H_
#define RUNCTL_TESTS_SUPPORT_STATUS_H_

#include <stdexcept>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace runctl::test {

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// These fail the test by an exception, so that they work in helpers and expressions.
inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

MATCHER_P2(FailsWith, code, text,
           absl::StatusCodeToString(code) + " with a message that holds " + std::string(text)) {
  const absl::Status status = StatusOf(arg);
  *result_listener << "the status is " << status;
  return status.code() == code && status.message().find(text) != std::string::npos;
}

inline auto IsRefused(std::string text) {
  return FailsWith(absl::StatusCode::kInvalidArgument, std::move(text));
}

}  // namespace runctl::test

#endif  // RUNCTL_TESTS_SUPPORT_STATUS_H_
