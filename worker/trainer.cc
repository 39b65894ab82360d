#include "worker/trainer.h"

#include <memory>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "common/code/launch.h"
#include "common/connection.h"
#include "common/log.h"
#include "common/node.h"
#include "common/signals.h"
#include "common/spec/revisions.h"
#include "common/text.h"
#include "common/unicode.h"
#include "ml/runtime.h"
#include "runctl/v1/trainer_service.grpc.pb.h"
#include "worker/training_loop.h"

namespace runctl::worker {
namespace {

using End = v1::Report::End;

absl::StatusOr<v1::AttemptId> AttemptFromEnvironment() {
  v1::AttemptId attempt;
  int number = 0;
  if (!absl::SimpleAtoi(GetEnv(kAttemptVariable), &number)) {
    return absl::InvalidArgumentError(
        absl::StrCat(kTrainerFlag, " is for a worker's own children"));
  }
  attempt.set_run_id(GetEnv(kRunIdVariable));
  attempt.set_number(number);
  return attempt;
}

// Loads the data and the checkpoint, and tells the server that training starts.
absl::StatusOr<std::unique_ptr<Learner>> Prepare(const v1::Assignment& assignment,
                                                 AttemptStream& stream) {
  const v1::RunSpec& spec = LatestSpec(assignment.revisions());
  ABSL_ASSIGN_OR_RETURN(ml::Dataset data,
                        ml::LoadDataset(spec.data(), spec.seed(), assignment.fingerprint()));
  Log("data: ", data.train.size(), " training, ", data.valid.size(), " validation and ",
      data.test.size(), " test examples of ", absl::StrJoin(data.schema.shape(), "x"),
      " inputs, in ", data.schema.classes_size(), " classes");
  v1::Report report;
  *report.mutable_start()->mutable_fingerprint() = data.fingerprint;

  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Learner> learner,
                        Learner::Create(assignment.revisions(), std::move(data)));
  if (assignment.has_resume_from()) {
    ABSL_ASSIGN_OR_RETURN(const ml::Checkpoint checkpoint,
                          ml::ReadCheckpoint(assignment.resume_from(), ml::Parts::kAll));
    ABSL_RETURN_IF_ERROR(learner->Restore(checkpoint));
  }
  Log(learner->Summary());
  Log("training on ", Count(spec.train().threads(), "thread"), ", from step ", learner->step());
  if (const auto last = learner->LastStep(spec.train()))
    report.mutable_start()->set_total_steps(*last);
  stream.Send(std::move(report));
  return learner;
}

// How an attempt ends that could not start; an error if another try may do better.
absl::StatusOr<std::optional<End>> EndWithoutStarting(const absl::Status& status) {
  End end;
  if (absl::IsDataLoss(status)) {
    end.set_corrupt_checkpoint(Printable(status.message()));
  } else if (!IsTransient(status)) {
    end.set_bad_input(Printable(status.message()));
  } else {
    return status;
  }
  Log(status.message());
  return end;
}

absl::Status Train(Connection& connection, const v1::AttemptId& attempt,
                   const v1::Assignment& assignment) {
  AttemptStream stream(connection, attempt, assignment);
  CheckpointWriter writer(stream, assignment.checkpoints_dir(), attempt.number());
  stream.SetWaitingFor("the trainer to load its data; see `runctl logs`");
  const absl::StatusOr<std::unique_ptr<Learner>> learner = Prepare(assignment, stream);
  stream.SetWaitingFor("");
  // Until here there was nothing to save, so SIGTERM simply ended the process.
  HandleShutdownSignals();
  ABSL_ASSIGN_OR_RETURN(const std::optional<End> end,
                        learner.ok() ? RunTrainingLoop(assignment, **learner, stream, writer)
                                     : EndWithoutStarting(learner.status()));
  if (end) {
    v1::Report report;
    *report.mutable_end() = *end;
    stream.Send(std::move(report));
  }
  return stream.AwaitExit();
}

}  // namespace

absl::Status RunTrainer() {
  v1::GetAssignmentRequest request;
  ABSL_ASSIGN_OR_RETURN(*request.mutable_attempt(), AttemptFromEnvironment());
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Connection> connection, Connection::Create({}));
  absl::StatusOr<v1::GetAssignmentResponse> response;
  ABSL_RETURN_IF_ERROR(RetryUntilShutdown([&] {
    response = connection->Call(&v1::TrainerService::Stub::GetAssignment, request);
    return response.status();
  }));
  return ml::CatchExceptions(
      [&] { return Train(*connection, request.attempt(), response->assignment()); });
}

}  // namespace runctl::worker
