#ifndef RUNCTL_SERVER_CONFIG_H_
#define RUNCTL_SERVER_CONFIG_H_

#include <string>

#include "absl/status/statusor.h"
#include "runctl/v1/config.pb.h"

namespace runctl::server {

// Reads and checks the file, and fills in the defaults. An empty path gives the defaults alone.
// Errors are InvalidArgument, and never repeat a webhook's URL, which may be a secret.
absl::StatusOr<v1::ServerConfig> LoadServerConfig(const std::string& path);

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_CONFIG_H_
