// Enum values as users read and write them: RUN_STATE_QUEUED is "queued".

#ifndef RUNCTL_COMMON_PROTO_ENUM_H_
#define RUNCTL_COMMON_PROTO_ENUM_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/generated_enum_reflection.h"

namespace runctl {

std::string EnumWord(const google::protobuf::EnumDescriptor& type, int number);

// Ignores letter case. InvalidArgument, listing the choices, if there is no such value.
absl::StatusOr<int> ParseEnumWord(const google::protobuf::EnumDescriptor& type,
                                  std::string_view word);

template <typename Enum>
std::string Word(Enum value) {
  return EnumWord(*google::protobuf::GetEnumDescriptor<Enum>(), value);
}

template <typename Enum>
absl::StatusOr<Enum> ParseWord(std::string_view word) {
  const absl::StatusOr<int> number =
      ParseEnumWord(*google::protobuf::GetEnumDescriptor<Enum>(), word);
  if (!number.ok()) return number.status();
  return static_cast<Enum>(*number);
}

}  // namespace runctl

#endif  // RUNCTL_COMMON_PROTO_ENUM_H_
