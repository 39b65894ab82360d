#ifndef RUNCTL_CLIENT_SELECTION_H_
#define RUNCTL_CLIENT_SELECTION_H_

#include <vector>

#include "absl/status/statusor.h"
#include "client/api.h"
#include "client/commands/commands.h"

namespace runctl::client {

// The runs that a command's arguments name.
absl::StatusOr<std::vector<v1::GetRunResponse>> FetchRuns(Api& api, const Arguments& arguments);

}  // namespace runctl::client

#endif  // RUNCTL_CLIENT_SELECTION_H_
