#ifndef RUNCTL_SERVER_COORDINATOR_SETTLE_H_
#define RUNCTL_SERVER_COORDINATOR_SETTLE_H_

#include <vector>

#include "server/coordinator/run_change.h"
#include "server/store/checkpoints.h"

namespace runctl::server {

// Draws every conclusion that the run's rows allow: applies verdicts in step order, decides the
// ending, starts or finishes the test, and applies retention. Idempotent, so operations only record
// what happened and leave the consequences to this.
void Settle(RunChange& change);

// The checkpoints that a settled run could do without if it keeps only its best; where it has no
// best, the newest stands in. Writes nothing.
std::vector<store::CheckpointRow> AllButTheBest(RunChange& change);

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_COORDINATOR_SETTLE_H_
