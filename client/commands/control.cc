#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/api.h"
#include "client/commands/commands.h"
#include "client/output.h"
#include "common/run_state.h"
#include "common/spec/load.h"
#include "common/unique_id.h"

namespace runctl::client {
namespace {

constexpr absl::Duration kPauseTime = absl::Seconds(30);

// Makes a call whose request holds only the run.
template <typename Request>
auto CallOnRun(Api& api, const Arguments& arguments) {
  Request request;
  request.set_run(arguments.run);
  return api.Call(request);
}

// `if_running` says what is about to happen to a run that is still running.
absl::Status Report(const Arguments& arguments, const v1::Run& run,
                    std::string_view if_running = "") {
  if (arguments.json()) {
    PrintJson(run);
  } else if (run.state() == v1::RUN_STATE_RUNNING) {
    PrintLine(absl::StrCat(run.name(), " is ", if_running.empty() ? "running" : if_running));
  } else {
    PrintLine(absl::StrCat(run.name(), " ", StatePhrase(run.state()), ", at step ", run.step()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Stop(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(Api api, Api::Connect(arguments.connection));
  ABSL_ASSIGN_OR_RETURN(const auto response, CallOnRun<v1::StopRunRequest>(api, arguments));
  return Report(arguments, response.run(),
                "stopping; `runctl wait` returns when it has its result");
}

absl::Status Cancel(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(Api api, Api::Connect(arguments.connection));
  ABSL_ASSIGN_OR_RETURN(const auto response, CallOnRun<v1::CancelRunRequest>(api, arguments));
  return Report(arguments, response.run());
}

absl::Status Pause(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(Api api, Api::Connect(arguments.connection));
  ABSL_ASSIGN_OR_RETURN(const auto response, CallOnRun<v1::PauseRunRequest>(api, arguments));
  // Waiting for the checkpoint lets a script go straight on to `resume`.
  v1::Run run = response.run();
  for (const absl::Time deadline = absl::Now() + kPauseTime;
       run.state() == v1::RUN_STATE_RUNNING && absl::Now() < deadline;) {
    absl::SleepFor(absl::Milliseconds(20));
    if (const auto current = api.GetRun(run.id()); current.ok()) run = current->run();
  }
  return Report(arguments, run, "still saving its work, and will then pause");
}

absl::Status Resume(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(Api api, Api::Connect(arguments.connection));
  ABSL_ASSIGN_OR_RETURN(const v1::GetRunResponse current, api.GetRun(arguments.run));
  v1::ResumeRunRequest request;
  request.set_run(current.run().id());
  request.set_request_id(UniqueId());
  ABSL_ASSIGN_OR_RETURN(*request.mutable_spec(), OverrideSpec(current.spec(), arguments.overrides));
  ABSL_ASSIGN_OR_RETURN(const v1::ResumeRunResponse response, api.Call(request));
  const bool rule_changed = request.spec().early_stopping().SerializeAsString() !=
                            current.spec().early_stopping().SerializeAsString();
  if (rule_changed && response.run().evaluation_lag() > 0) {
    PrintNote(
        "earlier steps still await verdicts, and the old early_stopping judges those; if it stops "
        "the run, resume it again");
  }
  return Report(arguments, response.run());
}

absl::Status Delete(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(Api api, Api::Connect(arguments.connection));
  ABSL_ASSIGN_OR_RETURN(const v1::GetRunResponse current, api.GetRun(arguments.run));
  ABSL_RETURN_IF_ERROR(CallOnRun<v1::DeleteRunRequest>(api, arguments).status());
  PrintLine(absl::StrCat("deleted ", current.run().name(), " (", current.run().id(), ")"));
  return absl::OkStatus();
}

}  // namespace runctl::client
