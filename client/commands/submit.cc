#include <iostream>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/api.h"
#include "client/commands/commands.h"
#include "client/describe.h"
#include "client/follow.h"
#include "common/json.h"
#include "common/spec/load.h"
#include "common/spec/yaml_writer.h"
#include "common/unique_id.h"

namespace runctl::client {

absl::Status Submit(const Arguments& arguments) {
  v1::SubmitRunRequest request;
  ABSL_ASSIGN_OR_RETURN(*request.mutable_spec(), LoadSpec(arguments.file, arguments.overrides));
  if (arguments.dry_run) {
    std::cout << (arguments.json() ? JsonText(request.spec(), Unset::kOmit)
                                   : SpecToYaml(request.spec()));
    return absl::OkStatus();
  }
  request.set_request_id(UniqueId());
  ABSL_ASSIGN_OR_RETURN(Api api, Api::Connect(arguments.connection));
  ABSL_ASSIGN_OR_RETURN(const v1::SubmitRunResponse response, api.Call(request));
  PrintLine(response.run().id());
  std::cout.flush();
  PrintNote(absl::StrCat("submitted ", response.run().name()));
  if (!arguments.follow) return absl::OkStatus();

  ABSL_ASSIGN_OR_RETURN(const v1::Run run, FollowRun(api, response.run().id(), {.verbose = true}));
  if (run.state() == v1::RUN_STATE_SUCCEEDED) std::cerr << "\n" << FormatTable(DescribeRun(run));
  return Outcome(run);
}

absl::Status Wait(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(Api api, Api::Connect(arguments.connection));

  ABSL_ASSIGN_OR_RETURN(const v1::Run run,
                        FollowRun(api, arguments.run, {.timeout = arguments.timeout}));
  arguments.json() ? PrintJson(run) : PrintTable(DescribeRun(run));
  return Outcome(run);
}

}  // namespace runctl::client
