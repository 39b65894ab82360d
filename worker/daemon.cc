#include "worker/daemon.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "absl/status/status_macros.h"
#include "absl/time/clock.h"
#include "common/connection.h"
#include "common/log.h"
#include "common/node.h"
#include "common/process.h"
#include "common/renewal.h"
#include "common/signals.h"
#include "common/time.h"
#include "common/unique_id.h"
#include "runctl/v1/trainer_service.grpc.pb.h"
#include "worker/run_log.h"
#include "worker/trainer.h"

namespace runctl::worker {
namespace {

using Stub = v1::TrainerService::Stub;

constexpr absl::Duration kTick = absl::Milliseconds(50);
// How long the trainer of an attempt that is over may take to leave by itself.
constexpr absl::Duration kLeaveTime = absl::Seconds(1);

// One of the worker's slots: trains one run at a time.
class Slot {
 public:
  Slot(Connection& connection, const v1::Node& node, absl::Duration grace)
      : connection_(connection), node_(node), grace_(grace) {}

  absl::Status Serve() {
    while (!ShutdownRequested()) {
      v1::AcquireRunRequest request;
      *request.mutable_node() = node_;
      request.set_request_id(UniqueId());
      absl::StatusOr<v1::AcquireRunResponse> lease;
      const absl::Status status = RetryUntilShutdown([&] {
        lease = connection_.Call(&Stub::AcquireRun, request, {.interruptible = true});
        return lease.status();
      });
      if (!status.ok()) return ShutdownRequested() ? absl::OkStatus() : status;
      if (lease->has_attempt()) {
        ABSL_RETURN_IF_ERROR(Work(*lease));
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Work(const v1::AcquireRunResponse& lease) {
    const std::string title =
        absl::StrCat("run ", lease.attempt().run_id(), ", attempt ", lease.attempt().number());
    Log(title, ": starting");
    RunLog log(lease.log_path());
    const absl::StatusOr<ExitStatus> exit = Supervise(lease, log);

    v1::ReportExitRequest report;
    *report.mutable_attempt() = lease.attempt();
    const absl::Status shared = CheckSharedDir(lease.shared_dir());
    report.set_preempted(ShutdownRequested() || !shared.ok() ||
                         (exit.ok() && exit->signal == SIGTERM));
    const std::string how =
        exit.ok() ? exit->ToString() : absl::StrCat("could not start: ", exit.status().message());
    Log(title, ": the trainer ", how);
    const std::string tail = log.Tail();
    report.set_description(absl::StrCat("the trainer on ", node_.name(), " ", how,
                                        tail.empty() ? "" : ". Its last output:\n", tail));
    const absl::Status status = RetryUntilShutdown([&] {
      return connection_.Call(&Stub::ReportExit, report, {.timeout = absl::Seconds(5)}).status();
    });
    // If the server is away at shutdown, the lease's expiry does the same job.
    return status.ok() || IsTransient(status) ? shared : status;
  }

  // Runs the trainer to its end, keeping its output and its lease.
  absl::StatusOr<ExitStatus> Supervise(const v1::AcquireRunResponse& lease, RunLog& log) {
    ABSL_RETURN_IF_ERROR(CheckSharedDir(lease.shared_dir()));
    ABSL_ASSIGN_OR_RETURN((auto [output, output_in_child]), Pipe());
    Process::Options options = {.arguments = {ProgramPath(), kTrainerFlag},
                                .environment = connection_.Environment(),
                                .output = output_in_child.get(),
                                .error = output_in_child.get()};
    options.environment[kRunIdVariable] = lease.attempt().run_id();
    options.environment[kAttemptVariable] = absl::StrCat(lease.attempt().number());
    ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Process> trainer, Process::Start(options));
    output_in_child = Fd();

    Renewal renewal(FromProto(lease.renew_every()));
    v1::RenewAttemptRequest renew;
    *renew.mutable_node() = node_;
    *renew.mutable_attempt() = lease.attempt();
    absl::Time kill_at = absl::InfiniteFuture();
    for (bool told_to_leave = false; !trainer->Wait() && absl::Now() < kill_at;) {
      if (!CopyOutput(output, log, kTick))
        trainer->Wait(output.valid() ? absl::ZeroDuration() : kTick);
      if (ShutdownRequested() && !std::exchange(told_to_leave, true)) {
        trainer->Signal(SIGTERM);
        kill_at = std::min(kill_at, absl::Now() + grace_);
      }
      if (!renewal.StillHeld(connection_, &Stub::RenewAttempt, renew)) {
        kill_at = std::min(kill_at, absl::Now() + kLeaveTime);
      }
    }
    const ExitStatus exit = trainer->WaitOrKill(absl::ZeroDuration());
    while (CopyOutput(output, log, absl::ZeroDuration())) {
    }
    return exit;
  }

  // Returns whether there was output to copy. Closes `output` at its end.
  static bool CopyOutput(Fd& output, RunLog& log, absl::Duration timeout) {
    if (!output.valid() || !WaitUntilReadable(output.get(), timeout)) return false;
    std::array<char, size_t{64} << 10> buffer;
    const ssize_t size = TEMP_FAILURE_RETRY(read(output.get(), buffer.data(), buffer.size()));
    if (size <= 0) {
      output = Fd();
      return false;
    }
    log.Append(std::string_view(buffer.data(), size));
    return true;
  }

  Connection& connection_;
  const v1::Node& node_;
  const absl::Duration grace_;
};

}  // namespace

absl::Status RunWorker(const WorkerOptions& options) {
  return RunNode(options.connection, options.slots,
                 [&](Connection& connection, const v1::Node& node) {
                   return Slot(connection, node, options.grace).Serve();
                 });
}

}  // namespace runctl::worker
