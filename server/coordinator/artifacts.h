#ifndef RUNCTL_SERVER_COORDINATOR_ARTIFACTS_H_
#define RUNCTL_SERVER_COORDINATOR_ARTIFACTS_H_

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "runctl/v1/checkpoint.pb.h"
#include "server/store/checkpoints.h"

namespace runctl::server {

// The layout of the artifacts directory. Only ids and numbers go into paths, never names.
class Artifacts {
 public:
  explicit Artifacts(std::string root) : root_(std::move(root)) {}

  // Creates the directory and marks it as the given database's. FailedPrecondition if it is
  // another's: each would take the other's runs for orphans.
  absl::Status Claim(const std::string& instance_id) const;

  const std::string& root() const { return root_; }
  std::string Runs() const;
  std::string Run(std::string_view run_id) const;
  std::string Checkpoints(std::string_view run_id) const;
  std::string Logs(std::string_view run_id) const;
  std::string Log(std::string_view run_id, int attempt) const;
  v1::CheckpointRef Locate(std::string_view run_id, const store::CheckpointRow& checkpoint) const;

 private:
  std::string root_;
};

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_COORDINATOR_ARTIFACTS_H_
