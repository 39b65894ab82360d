#include <unistd.h>

#include <iostream>
#include <map>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/api.h"
#include "client/commands/commands.h"
#include "client/output.h"
#include "common/output.h"
#include "common/spec/kind.h"
#include "common/unicode.h"

namespace runctl::client {
namespace {

constexpr absl::Duration kPollEvery = absl::Milliseconds(200);
constexpr size_t kLongestLine = size_t{1} << 20;

// Prints logs line by line, since a piece may end inside a line, or a character.
class LogPrinter {
 public:
  void Add(const v1::ReadLogsResponse& piece) {
    if (piece.name() != name_) {
      Finish();
      name_ = piece.name();
      PrintLine(absl::StrCat("--- ", piece.title(), " ---"));
    }
    std::string_view data = piece.data();
    for (size_t end = 0; (end = data.find('\n')) != std::string_view::npos;
         data.remove_prefix(end + 1)) {
      Print(absl::StrCat(std::exchange(unfinished_, ""), data.substr(0, end)));
    }
    unfinished_ += data;
    if (unfinished_.size() > kLongestLine) Finish();
  }

  // On a terminal, shows a line that has not ended yet, such as a progress bar.
  void Preview() {
    if (!unfinished_.empty() && isatty(STDOUT_FILENO) != 0) {
      std::cout << kErase
                << Utf8Prefix(Printable(ScreenLine(unfinished_)), TerminalWidth(STDOUT_FILENO) - 1);
      previewed_ = true;
    }
    std::cout.flush();
  }

  void Finish() {
    if (!unfinished_.empty()) Print(std::exchange(unfinished_, ""));
  }

 private:
  static constexpr char kErase[] = "\r\x1b[K";

  void Print(const std::string& line) {
    if (std::exchange(previewed_, false)) std::cout << kErase;
    PrintLine(ScreenLine(line));
  }

  std::string name_;
  std::string unfinished_;
  bool previewed_ = false;
};

// Prints what is new since the last call with this request.
absl::Status CatchUp(Api& api, v1::ReadLogsRequest& request, LogPrinter& printer) {
  return api.Stream(v1::ReadLogsRequest(request), [&](const v1::ReadLogsResponse& piece) {
    (*request.mutable_offsets())[piece.name()] += std::ssize(piece.data());
    printer.Add(piece);
    return absl::OkStatus();
  });
}

absl::Status Follow(Api& api, v1::ReadLogsRequest& request, LogPrinter& printer) {
  for (bool answered = true; std::cout.good(); absl::SleepFor(kPollEvery)) {
    // Asked first, so that the last read comes after the end.
    const absl::StatusOr<v1::GetRunResponse> current = api.GetRun(request.run());
    const absl::Status status = current.ok() ? CatchUp(api, request, printer) : current.status();
    if (!status.ok() && !absl::IsUnavailable(status)) return status;
    if (!status.ok() && answered)
      PrintNote(absl::StrCat("waiting for the server: ", status.message()));
    answered = status.ok();
    if (!answered) continue;
    const v1::Run& run = current->run();
    if (run.has_ended_at() || (request.attempt() > 0 && run.attempt() > request.attempt())) break;
    printer.Preview();
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Logs(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(Api api, Api::Connect(arguments.connection));
  ABSL_ASSIGN_OR_RETURN(const v1::GetRunResponse current, api.GetRun(arguments.run));
  const v1::RunSpec& spec = current.spec();
  if (arguments.evaluator && ValidatesInLine(spec)) {
    return absl::FailedPreconditionError(
        absl::StrCat(current.run().name(), " has no evaluation.command"));
  }
  if (!arguments.evaluator && (spec.attached() || spec.has_watch())) {
    return absl::FailedPreconditionError(absl::StrCat("runctl did not start the trainer of ",
                                                      current.run().name(),
                                                      ", and so does not have its output"));
  }
  v1::ReadLogsRequest request;
  request.set_run(current.run().id());
  request.set_attempt(arguments.attempt);
  request.set_evaluator(arguments.evaluator);
  LogPrinter printer;
  absl::Status status =
      arguments.follow ? Follow(api, request, printer) : CatchUp(api, request, printer);
  printer.Finish();
  return status;
}

}  // namespace runctl::client
