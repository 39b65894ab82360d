// The fold over a run's results, in words.

#ifndef RUNCTL_SERVER_POLICY_EXPLANATION_H_
#define RUNCTL_SERVER_POLICY_EXPLANATION_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "common/spec/revisions.h"
#include "runctl/v1/user_service.pb.h"
#include "server/policy/lifecycle.h"
#include "server/policy/verdicts.h"

namespace runctl::policy {

// How the run itself stands.
struct Facts {
  // Set once it is decided.
  std::optional<Ending> ending;
  bool cancelled = false;
  // Where a limit in steps or epochs ends it.
  std::optional<int64_t> last_step;
  std::optional<std::string> waiting_for;
  // Whether the revisions are another rule than the one that the run had.
  bool replayed = false;
  // The first result that lacks the replayed rule's metric. It is pending among the results.
  std::optional<int64_t> lacking;
};

v1::ExplainRunResponse Explain(std::span<const Result> results, const Revisions& revisions,
                               const Facts& facts);

}  // namespace runctl::policy

#endif  // RUNCTL_SERVER_POLICY_EXPLANATION_H_
