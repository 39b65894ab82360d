#ifndef RUNCTL_SERVER_COORDINATOR_SETTLE_H_
#define RUNCTL_SERVER_COORDINATOR_SETTLE_H_

#include "server/coordinator/run_change.h"

namespace runctl::server {

// Draws every conclusion that the run's rows allow: applies verdicts in step order, decides the
// ending, starts or finishes the test, and applies retention. Idempotent, so operations only record
// what happened and leave the consequences to this.
void Settle(RunChange& change);

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_COORDINATOR_SETTLE_H_
