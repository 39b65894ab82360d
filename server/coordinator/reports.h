// What comes up a trainer's stream. Both calls renew the attempt's lease, and return Aborted if the
// attempt has ended.

#ifndef RUNCTL_SERVER_COORDINATOR_REPORTS_H_
#define RUNCTL_SERVER_COORDINATOR_REPORTS_H_

#include "absl/status/status.h"
#include "runctl/v1/trainer_service.pb.h"
#include "server/coordinator/coordinator.h"

namespace runctl::server {

inline constexpr int kMaxSeriesPerRun = 10'000;

// Stores the report, once however often it comes. FailedPrecondition if an earlier one is missing;
// InvalidArgument if it is malformed.
absl::Status StoreReport(Coordinator& coordinator, const v1::AttemptId& attempt,
                         const v1::Report& report);

absl::Status NoteHeartbeat(Coordinator& coordinator, const v1::AttemptId& attempt,
                           const v1::TrainRequest::Heartbeat& heartbeat);

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_COORDINATOR_REPORTS_H_
