#include <algorithm>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/api.h"
#include "client/commands/commands.h"
#include "client/output.h"
#include "common/proto_enum.h"
#include "common/spec/load.h"
#include "common/text.h"

namespace runctl::client {
namespace {

Row VerdictRow(const v1::ExplainRunResponse::Verdict& verdict) {
  return {absl::StrCat(verdict.step()),
          verdict.has_value() ? ShortNumber(verdict.value()) : "",
          verdict.has_reference() ? ShortNumber(verdict.reference()) : "",
          verdict.has_patience_left() ? absl::StrCat(verdict.patience_left()) : "",
          absl::StrCat(Word(verdict.decision()), verdict.best() ? ", best" : "",
                       verdict.cut() ? ", rate cut" : ""),
          verdict.has_examples() ? absl::StrCat(verdict.examples()) : "",
          verdict.has_seconds() ? absl::StrFormat("%.3f", verdict.seconds()) : ""};
}

}  // namespace

absl::Status Explain(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(Api api, Api::Connect(arguments.connection));
  v1::ExplainRunRequest request;
  request.set_run(arguments.run);
  if (!arguments.overrides.empty()) {
    ABSL_ASSIGN_OR_RETURN(const v1::GetRunResponse current, api.GetRun(arguments.run));
    ABSL_ASSIGN_OR_RETURN(*request.mutable_replay(),
                          OverrideSpec(current.spec(), arguments.overrides));
  }
  ABSL_ASSIGN_OR_RETURN(const v1::ExplainRunResponse response, api.Call(request));
  if (arguments.json()) {
    PrintJson(response);
    return absl::OkStatus();
  }
  std::vector<Row> rows = {
      {"step", response.metric(), "reference", "patience left", "decision", "examples", "seconds"}};
  std::ranges::transform(response.verdicts(), std::back_inserter(rows), VerdictRow);
  PrintLine(absl::StrCat(rows.size() > 1 ? FormatTable(rows) + "\n" : "", response.summary()));
  return absl::OkStatus();
}

}  // namespace runctl::client
