#include "client/selection.h"

#include <string>

#include "absl/status/status_macros.h"

namespace runctl::client {

absl::StatusOr<std::vector<v1::GetRunResponse>> FetchRuns(Api& api, const Arguments& arguments) {
  std::vector<v1::GetRunResponse> runs;
  for (const std::string& name : arguments.runs) {
    ABSL_ASSIGN_OR_RETURN(runs.emplace_back(), api.GetRun(name));
  }
  return runs;
}

}  // namespace runctl::client
