#include <iostream>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/api.h"
#include "client/commands/commands.h"
#include "client/describe.h"
#include "common/proto_enum.h"
#include "common/spec/yaml_writer.h"
#include "common/text.h"
#include "common/time.h"
#include "common/unicode.h"

namespace runctl::client {
namespace {

constexpr int kRunsInTable = 50;
constexpr size_t kNoteBytes = 100;

// What a reader of the table most wants to know about the run.
std::string Note(const v1::Run& run) {
  if (run.has_waiting_for()) return absl::StrCat("waiting for ", run.waiting_for());
  if (!run.has_error()) return run.has_stop_reason() ? Word(run.stop_reason()) : "";
  // The last line of a crash's output says the most.
  const std::string_view line = std::string_view(run.error()).substr(run.error().rfind('\n') + 1);
  const std::string_view start = Utf8Prefix(line, kNoteBytes);
  return absl::StrCat(start, start.size() < line.size() ? "..." : "");
}

absl::Status PrintRunsAsJson(Api& api) {
  v1::ListRunsResponse all;
  v1::ListRunsRequest request;
  do {
    ABSL_ASSIGN_OR_RETURN(const v1::ListRunsResponse page, api.Call(request));
    all.mutable_runs()->MergeFrom(page.runs());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  PrintJsonList(all, "runs");
  return absl::OkStatus();
}

absl::Status PrintRunsAsTable(Api& api) {
  v1::ListRunsRequest request;
  request.set_page_size(kRunsInTable);
  ABSL_ASSIGN_OR_RETURN(const v1::ListRunsResponse page, api.Call(request));
  std::vector<Row> rows = {{"ID", "NAME", "STATE", "STEP", "BEST", "NOTE"}};
  for (const v1::Run& run : page.runs()) {
    rows.push_back(
        {run.id(), run.name(), Word(run.state()), DescribeStep(run), DescribeBest(run), Note(run)});
  }
  PrintTable(rows);
  if (page.runs().empty()) PrintNote("no runs yet; start one with `runctl submit SPEC`");
  if (!page.next_page_token().empty()) {
    PrintNote(absl::StrCat("these are the newest ", kRunsInTable, "; -o json lists all"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Status(const Arguments& arguments) {
  if (arguments.confusion) return Confusion(arguments);
  if (arguments.output == "csv") return absl::InvalidArgumentError("-o csv needs --confusion");
  ABSL_ASSIGN_OR_RETURN(Api api, Api::Connect(arguments.connection));
  const bool spec = arguments.output == "spec";
  if (spec && arguments.run.empty()) return absl::InvalidArgumentError("-o spec needs a RUN");
  if (arguments.run.empty()) return arguments.json() ? PrintRunsAsJson(api) : PrintRunsAsTable(api);
  ABSL_ASSIGN_OR_RETURN(const v1::GetRunResponse response, api.GetRun(arguments.run));
  if (spec) {
    std::cout << SpecToYaml(response.spec());
    return absl::OkStatus();
  }
  arguments.json() ? PrintJson(response.run()) : PrintTable(DescribeRun(response.run()));
  return absl::OkStatus();
}

absl::Status Checkpoints(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(Api api, Api::Connect(arguments.connection));
  v1::ListCheckpointsRequest request;
  request.set_run(arguments.run);
  ABSL_ASSIGN_OR_RETURN(const v1::ListCheckpointsResponse response, api.Call(request));
  if (arguments.json()) {
    PrintJsonList(response, "checkpoints");
    return absl::OkStatus();
  }
  std::vector<Row> rows = {{"STEP", "VALUE", "NOTE", "SIZE", "PATH"}};
  for (const v1::Checkpoint& checkpoint : response.checkpoints()) {
    const char* note = checkpoint.pending() ? "pending" : "";
    rows.push_back({absl::StrCat(checkpoint.step()),
                    checkpoint.has_value() ? ShortNumber(checkpoint.value()) : "",
                    checkpoint.best() ? "best" : note, ShortBytes(checkpoint.bytes()),
                    checkpoint.path()});
  }
  PrintTable(rows);
  return absl::OkStatus();
}

absl::Status Events(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(Api api, Api::Connect(arguments.connection));
  v1::ListEventsResponse all;
  v1::ListEventsRequest request;
  request.set_run(arguments.run);
  while (true) {
    ABSL_ASSIGN_OR_RETURN(const v1::ListEventsResponse page, api.Call(request));
    if (page.events().empty()) break;
    all.MergeFrom(page);
    request.set_after_id(page.events().rbegin()->id());
  }
  if (arguments.json()) {
    PrintJsonList(all, "events");
    return absl::OkStatus();
  }
  std::vector<Row> rows = {{"TIME", "STEP", "KIND", "MESSAGE"}};
  for (const v1::Event& event : all.events()) {
    rows.push_back({LocalTime(FromProto(event.time())), absl::StrCat(event.step()), event.kind(),
                    event.message()});
  }
  PrintTable(rows);
  return absl::OkStatus();
}

}  // namespace runctl::client
