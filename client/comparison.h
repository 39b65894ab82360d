#ifndef RUNCTL_CLIENT_COMPARISON_H_
#define RUNCTL_CLIENT_COMPARISON_H_

#include <span>
#include <vector>

#include "client/output.h"
#include "common/json.h"
#include "runctl/v1/user_service.pb.h"

namespace runctl::client {

// For each run its "id", its "name", the "settings" in which the runs differ, and its "results".
Json CompareRuns(std::span<const v1::GetRunResponse> runs);

// That as a row for each key and a column for each run. Results are rounded unless `exact`.
std::vector<Row> ComparisonRows(const Json& compared, bool exact);

}  // namespace runctl::client

#endif  // RUNCTL_CLIENT_COMPARISON_H_
