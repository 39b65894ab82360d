// How releases get along. New calls and fields keep the protocol's number; it rises only when one
// release would misread another.

#ifndef RUNCTL_COMMON_PROTOCOL_H_
#define RUNCTL_COMMON_PROTOCOL_H_

#include <string_view>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace runctl {

inline constexpr char kProtocolHeader[] = "runctl-protocol";
inline constexpr int kProtocol = 1;
inline constexpr int kOldestProtocol = 1;

// Unimplemented unless a server of this release can serve a caller that sends this header.
absl::Status CheckProtocol(std::string_view header);

// InvalidArgument if a newer release set a key in `spec` that this one would ignore. `reader` says
// who this is.
absl::Status CheckAllKnown(const google::protobuf::Message& spec, std::string_view reader);

}  // namespace runctl

#endif  // RUNCTL_COMMON_PROTOCOL_H_
