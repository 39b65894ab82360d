#ifndef RUNCTL_COMMON_SPEC_VALIDATE_COMMANDS_H_
#define RUNCTL_COMMON_SPEC_VALIDATE_COMMANDS_H_

#include "absl/status/status.h"
#include "common/spec/checker.h"
#include "runctl/v1/spec.pb.h"

namespace runctl {

// Checks the keys that concern the user's own code, and that no key is set which the spec's kind of
// run would ignore.
void CheckCommands(SpecChecker& check, const v1::RunSpec& spec);

// FailedPrecondition if this machine sees the stop file of a watched folder already.
absl::Status CheckNoStopFile(const v1::RunSpec& spec);

}  // namespace runctl

#endif  // RUNCTL_COMMON_SPEC_VALIDATE_COMMANDS_H_
