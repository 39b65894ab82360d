#ifndef RUNCTL_SERVER_COORDINATOR_NOTICES_H_
#define RUNCTL_SERVER_COORDINATOR_NOTICES_H_

#include "server/coordinator/coordinator.h"
#include "server/coordinator/run_change.h"
#include "server/store/runs.h"

namespace runctl::server {

// Stores what the subscribed webhooks should hear of a change to a run that was `before`.
void AddNotices(Coordinator& coordinator, const store::RunRow& before, RunChange& change);

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_COORDINATOR_NOTICES_H_
