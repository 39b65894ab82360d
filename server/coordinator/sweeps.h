#ifndef RUNCTL_SERVER_COORDINATOR_SWEEPS_H_
#define RUNCTL_SERVER_COORDINATOR_SWEEPS_H_

#include "absl/status/statusor.h"
#include "runctl/v1/user_service.pb.h"
#include "server/coordinator/coordinator.h"
#include "server/coordinator/run_change.h"
#include "server/policy/verdicts.h"

namespace runctl::server {

absl::StatusOr<v1::SubmitSweepResponse> SubmitSweep(Coordinator& coordinator,
                                                    const v1::SubmitSweepRequest& request);

// Puts the run's new verdicts before its sweep's ASHA, if it has that. Returns whether one is
// pruned, which the next fold then shows.
bool JudgeRungs(RunChange& change, const policy::Standing& standing);

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_COORDINATOR_SWEEPS_H_
