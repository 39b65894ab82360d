// Attempts: how they begin and stay alive. See TrainerService for the contracts.

#ifndef RUNCTL_SERVER_COORDINATOR_TRAINING_H_
#define RUNCTL_SERVER_COORDINATOR_TRAINING_H_

#include "absl/status/statusor.h"
#include "runctl/v1/trainer_service.pb.h"
#include "server/coordinator/coordinator.h"

namespace runctl::server {

// Does not wait: the response has no attempt if no run is ready.
absl::StatusOr<v1::AcquireRunResponse> AcquireRun(Coordinator& coordinator,
                                                  const v1::AcquireRunRequest& request);

absl::StatusOr<v1::RenewAttemptResponse> RenewAttempt(Coordinator& coordinator,
                                                      const v1::RenewAttemptRequest& request);

absl::StatusOr<v1::GetAssignmentResponse> GetAssignment(Coordinator& coordinator,
                                                        const v1::GetAssignmentRequest& request);

// AcquireRun for either kind of daemon: evaluators take the runs of watched folders.
absl::StatusOr<v1::AcquireRunResponse> TakeQueuedRun(Coordinator& coordinator, const v1::Node& node,
                                                     const std::string& request_id, Role role);

// For the run's latest attempt.
v1::AcquireRunResponse DescribeLease(const Coordinator& coordinator, const store::RunRow& run);

// What the attempt's trainer should know now. For an attempt that has ended, COMMAND_EXIT.
absl::StatusOr<v1::TrainResponse> Directive(Coordinator& coordinator, const v1::AttemptId& attempt);

// The fence: the attempt's run, or Aborted unless the attempt is live.
absl::StatusOr<store::RunRow> RunOfLiveAttempt(store::Db& db, const v1::AttemptId& attempt);

// Renews the lease of a live attempt, and returns it.
absl::StatusOr<LeaseId> RenewLease(Coordinator& coordinator, const v1::AttemptId& attempt);

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_COORDINATOR_TRAINING_H_
