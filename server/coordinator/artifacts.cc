#include "server/coordinator/artifacts.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/checkpoint_name.h"
#include "common/files.h"

namespace runctl::server {

absl::Status Artifacts::Claim(const std::string& instance_id) const {
  ABSL_RETURN_IF_ERROR(CreateFolders(Runs()));
  const std::string owner_file = absl::StrCat(root_, "/owner");
  const absl::StatusOr<std::string> owner = ReadFile(owner_file);
  if (absl::IsNotFound(owner.status())) return WriteFileAtomically(owner_file, instance_id);
  if (!owner.ok() || *owner == instance_id) return owner.status();
  return absl::FailedPreconditionError(
      absl::StrCat(root_, " belongs to another database. Pass another --artifacts, or delete ",
                   owner_file, " to take it over; `runctl gc` would then remove the old runs."));
}

std::string Artifacts::Runs() const { return absl::StrCat(root_, "/runs"); }

std::string Artifacts::Run(std::string_view run_id) const {
  return absl::StrCat(Runs(), "/", run_id);
}

std::string Artifacts::Checkpoints(std::string_view run_id) const {
  return absl::StrCat(Run(run_id), "/checkpoints");
}

std::string Artifacts::Logs(std::string_view run_id) const {
  return absl::StrCat(Run(run_id), "/logs");
}

std::string Artifacts::Log(std::string_view run_id, int attempt) const {
  return absl::StrCat(Logs(run_id), "/attempt-", attempt, ".log");
}

v1::CheckpointRef Artifacts::Locate(std::string_view run_id,
                                    const store::CheckpointRow& checkpoint) const {
  const CheckpointName name = {.step = checkpoint.step, .attempt = checkpoint.attempt};
  v1::CheckpointRef ref;
  ref.set_step(checkpoint.step);
  ref.set_path(absl::StrCat(Checkpoints(run_id), "/", name.ToString()));
  ref.set_checksum(checkpoint.checksum);
  return ref;
}

}  // namespace runctl::server
