#include "client/follow.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "client/describe.h"
#include "common/home.h"
#include "common/proto_enum.h"
#include "common/unicode.h"

namespace runctl::client {
namespace {

constexpr absl::Duration kFirstPoll = absl::Milliseconds(20);
constexpr absl::Duration kSlowestPoll = absl::Milliseconds(200);
constexpr absl::Duration kFirstPlainLine = absl::Seconds(2);
constexpr absl::Duration kLongestSilence = absl::Minutes(1);

// Lines that stay, above one status line that changes.
class Display {
 public:
  explicit Display(bool allow_redraw)
      : redraws_(allow_redraw && isatty(STDERR_FILENO) != 0 && GetEnv("TERM") != "dumb") {}
  Display(const Display&) = delete;
  Display& operator=(const Display&) = delete;
  ~Display() { Erase(); }

  bool redraws() const { return redraws_; }

  void Line(std::string_view text) const {
    Erase();
    PrintNote(text);
  }

  // Without a terminal, it is printed now and then, ever less often, and only if it changed.
  void Status(const std::string& text) {
    if (redraws_) {
      const size_t width = TerminalWidth(STDERR_FILENO);
      std::cerr << absl::StrCat("\r", Utf8Prefix(PrintableLine(text), width - 1), "\x1b[K");
      return;
    }
    if (text.empty() || text == printed_) return;
    if (absl::Now() < printed_at_ + silence_) return;
    PrintNote(text);
    printed_ = text;
    printed_at_ = absl::Now();
    silence_ = std::min(2 * silence_, kLongestSilence);
  }

 private:
  void Erase() const {
    if (redraws_) std::cerr << "\r\x1b[K";
  }

  const bool redraws_;
  std::string printed_;
  absl::Time printed_at_ = absl::Now();
  absl::Duration silence_ = kFirstPlainLine;
};

std::string StatusLine(const v1::Run& run, bool verbose, bool bar) {
  if (verbose) return DescribeProgress(run, bar);
  return run.has_waiting_for() ? absl::StrCat("waiting for ", run.waiting_for()) : "";
}

absl::Status ShowEvents(Api& api, v1::ListEventsRequest& request, const Display& display) {
  while (true) {
    ABSL_ASSIGN_OR_RETURN(const v1::ListEventsResponse page, api.Call(request));
    if (page.events().empty()) return absl::OkStatus();
    for (const v1::Event& event : page.events()) {
      display.Line(
          absl::StrFormat("step %-6d %-9s  %s", event.step(), event.kind(), event.message()));
      request.set_after_id(event.id());
    }
  }
}

}  // namespace

absl::StatusOr<v1::Run> FollowRun(Api& api, const std::string& reference,
                                  const FollowOptions& options) {
  const absl::Time deadline = absl::Now() + options.timeout;
  Display display(options.verbose);
  v1::Run run;
  v1::ListEventsRequest events;
  const auto refresh = [&]() -> absl::Status {
    const absl::Duration timeout =
        std::clamp(deadline - absl::Now(), absl::Seconds(1), Api::kUsualTimeout);
    // A name could pass to another run; the id cannot.
    ABSL_ASSIGN_OR_RETURN(const v1::GetRunResponse response,
                          api.GetRun(run.id().empty() ? reference : run.id(), timeout));
    run = response.run();
    events.set_run(run.id());
    return options.verbose ? ShowEvents(api, events, display) : absl::OkStatus();
  };
  bool answered = true;
  for (absl::Duration pause = kFirstPoll;; pause = std::min(pause * 1.2, kSlowestPoll)) {
    absl::Status status = refresh();
    const bool paused = options.until_paused && run.state() == v1::RUN_STATE_PAUSED;
    if (status.ok() && (run.has_ended_at() || paused)) return run;
    if (status.ok()) {
      display.Status(StatusLine(run, options.verbose, display.redraws()));
    } else if (!absl::IsUnavailable(status) ||
               (answered && run.id().empty() && !api.ServerIsExpected())) {
      return status;
    } else if (answered) {
      display.Line(absl::StrCat("waiting for the server: ", status.message()));
    }
    answered = status.ok();
    if (absl::Now() >= deadline) {
      return absl::DeadlineExceededError(
          answered ? absl::StrCat("timed out; ", run.name(), " is ", Word(run.state()), ": ",
                                  DescribeProgress(run, /*bar=*/false))
                   : "timed out waiting for the server");
    }
    absl::SleepFor(std::min(pause, deadline - absl::Now()));
  }
}

absl::Status Outcome(const v1::Run& run) {
  if (run.state() == v1::RUN_STATE_SUCCEEDED) return absl::OkStatus();
  if (run.state() == v1::RUN_STATE_PAUSED) {
    return absl::AbortedError(
        absl::StrCat(run.name(), " is paused; `runctl resume` hands it to a worker"));
  }
  if (run.state() == v1::RUN_STATE_CANCELLED) {
    return absl::AbortedError(absl::StrCat(run.name(), " was cancelled"));
  }
  return absl::AbortedError(absl::StrCat(run.name(), " failed: ", run.error()));
}

}  // namespace runctl::client
