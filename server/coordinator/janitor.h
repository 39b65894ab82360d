// Files that nothing refers to. Rows change first and files go after, so a crash between the two
// leaves only those.

#ifndef RUNCTL_SERVER_COORDINATOR_JANITOR_H_
#define RUNCTL_SERVER_COORDINATOR_JANITOR_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/coordinator/coordinator.h"

namespace runctl::server {

// One pass of the janitor: in the runs that asked for a cleanup, removes the folders that have no
// row and never will.
absl::Status CleanFolders(Coordinator& coordinator);

// Garbage in all of the artifacts directory. Folders that runctl did not name are left alone.
absl::StatusOr<std::vector<std::string>> FindOrphans(Coordinator& coordinator);

// Goes on after a failure, and returns the first.
absl::Status RemoveAll(const std::vector<std::string>& paths);

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_COORDINATOR_JANITOR_H_
