#include "server/coordinator/logs.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "common/files.h"
#include "common/text.h"
#include "common/unicode.h"

namespace runctl::server {
namespace {

struct LogFile {
  std::string path;
  std::string title;
};

// Oldest first.
std::vector<LogFile> ListLogs(const Artifacts& artifacts, const store::RunRow& run,
                              const v1::ReadLogsRequest& request) {
  std::vector<LogFile> logs;
  if (request.evaluator()) {
    const std::string folder = artifacts.EvaluatorLogs(run.id);
    for (const std::string& name : ListFolder(folder)) {
      const std::string_view what = absl::StripSuffix(name, ".log").substr(name.find('-') + 1);
      logs.push_back({.path = absl::StrCat(folder, "/", name),
                      .title = PrintableLine(absl::StrReplaceAll(what, {{"-", " "}}))});
    }
    return logs;
  }
  const std::vector<std::string> names = ListFolder(artifacts.Logs(run.id));
  for (int attempt = 1; attempt <= run.attempt; ++attempt) {
    if (request.attempt() != 0 && request.attempt() != attempt) continue;
    logs.push_back(
        {.path = artifacts.Log(run.id, attempt, 0), .title = absl::StrCat("attempt ", attempt)});
    std::set<int> ranks;
    for (std::string_view name : names) {
      if (int rank = 0; absl::ConsumePrefix(&name, absl::StrCat("attempt-", attempt, "-rank-")) &&
                        absl::SimpleAtoi(absl::StripSuffix(name, ".log"), &rank))
        ranks.insert(rank);
    }
    for (const int rank : ranks)
      logs.push_back({.path = artifacts.Log(run.id, attempt, rank),
                      .title = absl::StrCat("attempt ", attempt, ", rank ", rank)});
  }
  return logs;
}

}  // namespace

absl::Status ReadLogs(Coordinator& coordinator, const v1::ReadLogsRequest& request,
                      Sink<v1::ReadLogsResponse> sink) {
  store::RunRow run;
  ABSL_RETURN_IF_ERROR(
      coordinator.ReadRun(request.run(), [&](store::Db&, const store::RunRow& row) {
        run = row;
        return absl::OkStatus();
      }));
  if (request.attempt() < 0 || request.attempt() > run.attempt) {
    return absl::NotFoundError(absl::StrCat(run.name, " has no attempt ", request.attempt(),
                                            "; it has had ", run.attempt));
  }
  for (const LogFile& log : ListLogs(coordinator.artifacts(), run, request)) {
    v1::ReadLogsResponse response;
    response.set_name(log.path.substr(log.path.rfind('/') + 1));
    response.set_title(log.title);
    const auto known = request.offsets().find(response.name());
    const int64_t offset =
        known == request.offsets().end() ? 0 : std::max<int64_t>(known->second, 0);
    // A process that printed nothing has no file.
    if (TreeBytes(log.path) <= offset) continue;
    ABSL_RETURN_IF_ERROR(ReadInPieces(
        log.path,
        [&](std::string_view piece) {
          response.set_data(piece);
          return sink(response);
        },
        offset));
  }
  return absl::OkStatus();
}

}  // namespace runctl::server
