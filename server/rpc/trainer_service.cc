#include <stop_token>
#include <thread>

#include "absl/status/status_macros.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "google/protobuf/util/message_differencer.h"
#include "runctl/v1/trainer_service.grpc.pb.h"
#include "server/coordinator/exits.h"
#include "server/coordinator/reports.h"
#include "server/coordinator/scheduler.h"
#include "server/coordinator/submissions.h"
#include "server/coordinator/training.h"
#include "server/rpc/handler.h"
#include "server/rpc/services.h"

namespace runctl::server {
namespace {

using Stream = grpc::ServerReaderWriter<v1::TrainResponse, v1::TrainRequest>;

// Sends the attempt's directive down the stream each time it changes.
void PushDirectives(const std::stop_token& stop, Coordinator& coordinator,
                    const v1::AttemptId& attempt, Stream& stream) {
  Changes::Subscription changes(coordinator.changes(), attempt.run_id());
  const std::stop_callback wake(stop, [&] { changes.Wake(); });
  v1::TrainResponse sent;
  while (!stop.stop_requested()) {
    const absl::StatusOr<v1::TrainResponse> current = Directive(coordinator, attempt);
    if (current.ok() && !google::protobuf::util::MessageDifferencer::Equals(*current, sent)) {
      sent = *current;
      if (!stream.Write(sent)) return;
    }
    changes.Wait(current.ok() ? absl::InfiniteDuration() : absl::Seconds(1));
  }
}

// Reads one message at a time, so a trainer that outruns the disk is held back by flow control.
absl::Status ReadReports(Coordinator& coordinator, const v1::AttemptId& attempt, Stream& stream) {
  ABSL_RETURN_IF_ERROR(RenewLease(coordinator, attempt).status());
  const std::jthread pusher(
      [&](const std::stop_token& stop) { PushDirectives(stop, coordinator, attempt, stream); });
  for (v1::TrainRequest request; stream.Read(&request);) {
    const absl::Time start = absl::Now();
    const absl::Status status = request.has_heartbeat()
                                    ? NoteHeartbeat(coordinator, attempt, request.heartbeat())
                                    : StoreReport(coordinator, attempt, request.report());
    coordinator.probes().on_call("Train", status.code(), absl::Now() - start);
    ABSL_RETURN_IF_ERROR(status);
  }
  return absl::OkStatus();
}

absl::Status ServeStream(Coordinator& coordinator, Stream& stream) {
  v1::TrainRequest first;
  if (!stream.Read(&first) || !first.has_open()) {
    return absl::InvalidArgumentError("the stream's first message must be `open`");
  }
  absl::Status status = ReadReports(coordinator, first.open(), stream);
  if (!absl::IsAborted(status)) return status;
  // The status alone does not say whether the run ended well.
  ABSL_ASSIGN_OR_RETURN(const v1::TrainResponse last, Directive(coordinator, first.open()));
  stream.Write(last);
  return status;
}

class TrainerService final : public v1::TrainerService::Service {
 public:
  explicit TrainerService(Handler handler) : handler_(handler) {}

  grpc::Status AcquireRun(grpc::ServerContext* context, const v1::AcquireRunRequest* request,
                          v1::AcquireRunResponse* response) override {
    return handler_.LongPoll(context, Changes::kQueue, server::AcquireRun, request, response);
  }

  grpc::Status RenewAttempt(grpc::ServerContext* context, const v1::RenewAttemptRequest* request,
                            v1::RenewAttemptResponse* response) override {
    return handler_.Unary(context, Permission::kFull, server::RenewAttempt, request, response);
  }

  grpc::Status ReportExit(grpc::ServerContext* context, const v1::ReportExitRequest* request,
                          v1::ReportExitResponse* response) override {
    return handler_.Unary(context, Permission::kFull, server::ReportExit, request, response);
  }

  grpc::Status AttachRun(grpc::ServerContext* context, const v1::AttachRunRequest* request,
                         v1::AttachRunResponse* response) override {
    return handler_.Unary(context, Permission::kFull, server::AttachRun, request, response);
  }
  grpc::Status GetAssignment(grpc::ServerContext* context, const v1::GetAssignmentRequest* request,
                             v1::GetAssignmentResponse* response) override {
    return handler_.Unary(context, Permission::kFull, server::GetAssignment, request, response);
  }

  grpc::Status Train(grpc::ServerContext* context, Stream* stream) override {
    const absl::Status allowed = handler_.access().Check(*context, Permission::kFull);
    return ToGrpc(allowed.ok() ? ServeStream(handler_.coordinator(), *stream) : allowed);
  }

  grpc::Status CheckIn(grpc::ServerContext* context, const v1::CheckInRequest* request,
                       v1::CheckInResponse* response) override {
    return handler_.Unary(context, Permission::kFull, server::CheckIn, request, response);
  }

 private:
  const Handler handler_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeTrainerService(Coordinator& coordinator, const Access& access) {
  return std::make_unique<TrainerService>(Handler(coordinator, access));
}

}  // namespace runctl::server
