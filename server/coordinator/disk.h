// Disk space. Rows change first and files go after, so a crash between the two leaves only files
// that nothing refers to. See UserService for the contracts.

#ifndef RUNCTL_SERVER_COORDINATOR_DISK_H_
#define RUNCTL_SERVER_COORDINATOR_DISK_H_

#include "absl/status/statusor.h"
#include "runctl/v1/user_service.pb.h"
#include "server/coordinator/coordinator.h"
#include "server/coordinator/queries.h"

namespace runctl::server {

// One pass of the janitor: in the runs that asked for a cleanup, removes the folders that have no
// row and never will.
absl::Status CleanFolders(Coordinator& coordinator);

absl::StatusOr<v1::GetDiskUsageResponse> GetDiskUsage(Coordinator& coordinator,
                                                      const v1::GetDiskUsageRequest& request);
absl::StatusOr<v1::CollectGarbageResponse> CollectGarbage(Coordinator& coordinator,
                                                          const v1::CollectGarbageRequest& request);
absl::Status Backup(Coordinator& coordinator, const v1::BackupRequest& request,
                    Sink<v1::BackupResponse> sink);

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_COORDINATOR_DISK_H_
