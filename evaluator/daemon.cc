#include "evaluator/daemon.h"

#include "absl/status/status_macros.h"
#include "common/connection.h"
#include "common/log.h"
#include "common/node.h"
#include "common/proto_enum.h"
#include "common/renewal.h"
#include "common/signals.h"
#include "common/text.h"
#include "common/unique_id.h"
#include "evaluator/scorer_process.h"
#include "runctl/v1/evaluator_service.grpc.pb.h"

namespace runctl::evaluator {
namespace {

using Stub = v1::EvaluatorService::Stub;

std::string Summary(const v1::JobOutcome& outcome) {
  if (outcome.has_scores())
    return absl::StrCat("scored ", Count(outcome.scores().examples(), "example"));
  if (outcome.has_released()) return "handed back";
  return outcome.has_error() ? outcome.error() : outcome.corrupt_checkpoint();
}

absl::Status Work(Connection& connection, const v1::Node& node, ScorerProcess& scorer,
                  const v1::AcquireJobResponse& lease) {
  const v1::Job& job = lease.job();
  Renewal renewal(FromProto(lease.renew_every()));
  v1::RenewJobRequest renew;
  *renew.mutable_node() = node;
  *renew.mutable_job() = job.id();
  const auto still_held = [&] { return renewal.StillHeld(connection, &Stub::RenewJob, renew); };

  v1::ReportJobRequest report;
  *report.mutable_job() = job.id();
  *report.mutable_outcome() =
      scorer.Evaluate(job, [&] { return !ShutdownRequested() && still_held(); });
  const absl::Status shared = CheckSharedDir(lease.shared_dir());
  if (!shared.ok()) report.mutable_outcome()->set_released(true);
  const absl::Status status = RetryUntilShutdown([&] {
    still_held();  // A server with a full disk takes renewals, but no report.
    return connection.Call(&Stub::ReportJob, report, {.timeout = absl::Seconds(5)}).status();
  });
  Log(job.run_name(), ", step ", job.checkpoint().step(), ", ", Word(job.split()), ": ",
      absl::IsAborted(status) ? "no longer needed" : Summary(report.outcome()));
  return status.ok() || absl::IsAborted(status) || IsTransient(status) ? shared : status;
}

absl::Status Serve(Connection& connection, const v1::Node& node) {
  ScorerProcess scorer;
  while (!ShutdownRequested()) {
    ABSL_RETURN_IF_ERROR(scorer.Start());  // Now, so that a job need not wait for it.
    v1::AcquireJobRequest request;
    *request.mutable_node() = node;
    request.set_request_id(UniqueId());
    absl::StatusOr<v1::AcquireJobResponse> lease;
    const absl::Status status = RetryUntilShutdown([&] {
      lease = connection.Call(&Stub::AcquireJob, request, {.interruptible = true});
      return lease.status();
    });
    if (!status.ok()) return ShutdownRequested() ? absl::OkStatus() : status;
    if (lease->has_job()) {
      ABSL_RETURN_IF_ERROR(Work(connection, node, scorer, *lease));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RunEvaluator(const ConnectionOptions& options) {
  return RunNode(options, /*slots=*/1, Serve);
}

}  // namespace runctl::evaluator
