#include <iostream>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/api.h"
#include "client/commands/commands.h"
#include "client/output.h"
#include "client/plot.h"
#include "client/screen.h"
#include "common/csv.h"
#include "common/json.h"
#include "common/text.h"
#include "nlohmann/json.hpp"

namespace runctl::client {
namespace {

// Seconds since the Unix epoch.
std::string TimeText(int64_t milliseconds) {
  return absl::StrFormat("%.3f", static_cast<double>(milliseconds) / 1000);
}

// Points are printed as they arrive, so a long history takes no memory.
absl::Status PrintAsCsv(Api& api, const v1::ReadMetricsRequest& request) {
  std::string text = "name,step,time,value\n";
  ABSL_RETURN_IF_ERROR(api.Stream(request, [&](const v1::ReadMetricsResponse& response) {
    const v1::Points& points = response.points();
    const std::string name = CsvCell(points.name());
    for (int i = 0; i < points.steps_size(); ++i) {
      absl::StrAppend(&text, name, ",", points.steps(i), ",", TimeText(points.times_ms(i)), ",",
                      ExactNumber(points.values(i)), "\n");
    }
    std::cout << std::exchange(text, "");
    return absl::OkStatus();
  }));
  std::cout << text;
  return absl::OkStatus();
}

absl::Status PrintAsJson(Api& api, const v1::ReadMetricsRequest& request) {
  bool first = true;
  ABSL_RETURN_IF_ERROR(api.Stream(request, [&](const v1::ReadMetricsResponse& response) {
    const v1::Points& points = response.points();
    const std::string name = Json(points.name()).dump(-1, ' ', /*ensure_ascii=*/true);
    std::string text;
    for (int i = 0; i < points.steps_size(); ++i) {
      absl::StrAppendFormat(&text, R"(%s  {"name": %s, "step": %d, "time": %s, "value": %s})",
                            std::exchange(first, false) ? "[\n" : ",\n", name, points.steps(i),
                            TimeText(points.times_ms(i)), JsonNumber(points.values(i)).dump());
    }
    std::cout << text;
    return absl::OkStatus();
  }));
  std::cout << (first ? "[]\n" : "\n]\n");
  return absl::OkStatus();
}

absl::Status PrintAsTable(Api& api, const v1::ReadMetricsRequest& request) {
  std::vector<Row> rows = {{"NAME", "STEP", "TIME", "VALUE"}};
  ABSL_RETURN_IF_ERROR(api.Stream(request, [&](const v1::ReadMetricsResponse& response) {
    const v1::Points& points = response.points();
    for (int i = 0; i < points.steps_size(); ++i) {
      rows.push_back({points.name(), absl::StrCat(points.steps(i)),
                      LocalTime(absl::FromUnixMillis(points.times_ms(i))),
                      ShortNumber(points.values(i))});
    }
    return absl::OkStatus();
  }));
  PrintTable(rows);
  return absl::OkStatus();
}

}  // namespace

absl::Status Metrics(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(Api api, Api::Connect(arguments.connection));
  if (arguments.plot) {
    ABSL_ASSIGN_OR_RETURN(const v1::GetRunResponse current, api.GetRun(arguments.run));
    ABSL_ASSIGN_OR_RETURN(const std::string plots,
                          PlotSeries(api, current.run(), arguments.series, Screen::Detect(),
                                     {.logarithmic = arguments.logarithmic}));
    std::cout << plots;
    return absl::OkStatus();
  }
  v1::ReadMetricsRequest request;
  request.set_run(arguments.run);
  request.mutable_names()->Assign(arguments.series.begin(), arguments.series.end());
  if (arguments.output == "csv") return PrintAsCsv(api, request);
  if (arguments.json()) return PrintAsJson(api, request);
  request.set_latest_only(arguments.series.empty());
  return PrintAsTable(api, request);
}

}  // namespace runctl::client
