#ifndef RUNCTL_SERVER_COORDINATOR_RUN_VIEW_H_
#define RUNCTL_SERVER_COORDINATOR_RUN_VIEW_H_

#include "common/spec/params.h"
#include "runctl/v1/run.pb.h"
#include "server/coordinator/coordinator.h"

namespace runctl::server {

// The run as users see it.
v1::Run ViewRun(Coordinator& coordinator, store::Db& db, const store::RunRow& run);

// For a run that has commands.
v1::Workspace ViewWorkspace(const Artifacts& artifacts, store::Db& db, const store::RunRow& run,
                            const v1::RunSpec& spec);

// The spec's params, over those that the run's script has of its own.
ParamMap ParamsOf(store::Db& db, const store::RunRow& run, const v1::RunSpec& spec);

// Whether the run's trainer has to wait for a verdict.
bool AtLagBound(store::Db& db, const store::RunRow& run, const v1::RunSpec& spec);

// Whether a lease's holder has missed enough renewals to be in doubt.
bool IsOverdue(const Coordinator& coordinator, const Liveness::Health& health);

// The revision under which its best was trained; without a best value, the latest.
const v1::RunSpec& SpecOfBest(const Revisions& revisions, const store::RunRow& run);

// Whether the run has been making steps, and has now shown neither a step nor output for `least`,
// and for far longer than ever before.
bool HasStalled(store::Db& db, const store::RunRow& run, const Liveness::Health& health,
                absl::Duration least);

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_COORDINATOR_RUN_VIEW_H_
