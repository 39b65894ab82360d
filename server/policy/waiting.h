#ifndef RUNCTL_SERVER_POLICY_WAITING_H_
#define RUNCTL_SERVER_POLICY_WAITING_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "runctl/v1/run.pb.h"

namespace runctl::policy {

// What bears on whether a run is making progress.
struct Situation {
  v1::RunState state = v1::RUN_STATE_UNSPECIFIED;
  int workers = 0;
  int evaluators = 0;
  // Why the server's last write failed, if it did.
  std::string storage_error;

  // The first evaluation point without a verdict.
  std::optional<int64_t> first_pending;
  bool at_lag_bound = false;

  // For a queued run: what is left of its backoff.
  absl::Duration retry_in;

  // For a running run.
  bool has_stepped = false;
  // Set if its lease is overdue.
  std::optional<absl::Duration> silent_for;
  absl::Duration since_last_step;
  // What the trainer says it waits for.
  std::string trainer_note;
};

// What the run waits for and what to do about it; nothing if it is progressing or has ended.
std::optional<std::string> WaitingFor(const Situation& situation);

}  // namespace runctl::policy

#endif  // RUNCTL_SERVER_POLICY_WAITING_H_
