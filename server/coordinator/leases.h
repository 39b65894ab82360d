#ifndef RUNCTL_SERVER_COORDINATOR_LEASES_H_
#define RUNCTL_SERVER_COORDINATOR_LEASES_H_

#include "absl/status/status.h"
#include "server/coordinator/coordinator.h"

namespace runctl::server {

// One pass of the watchdog: takes back the attempts and jobs of silent daemons, ends stalled
// attempts, and preempts. Lease time passes only through this, so call it several times per second.
absl::Status CheckLeases(Coordinator& coordinator);

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_COORDINATOR_LEASES_H_
