#include <iostream>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/status_macros.h"
#include "client/api.h"
#include "client/commands/commands.h"
#include "client/comparison.h"
#include "client/output.h"
#include "client/selection.h"
#include "common/json.h"
#include "nlohmann/json.hpp"

namespace runctl::client {
namespace {

std::vector<Row> Transposed(const std::vector<Row>& rows) {
  std::vector<Row> columns(rows[0].size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) columns[i].push_back(row[i]);
  }
  return columns;
}

}  // namespace

absl::Status Compare(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(Api api, Api::Connect(arguments.connection));
  ABSL_ASSIGN_OR_RETURN(const std::vector<v1::GetRunResponse> runs, FetchRuns(api, arguments));
  const Json compared = CompareRuns(runs);
  if (arguments.json()) {
    std::cout << JsonText(compared);
  } else if (arguments.output == "csv") {
    PrintCsv(Transposed(ComparisonRows(compared, /*exact=*/true)));
  } else {
    PrintTable(ComparisonRows(compared, /*exact=*/false));
  }
  return absl::OkStatus();
}

}  // namespace runctl::client
