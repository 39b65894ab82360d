#ifndef RUNCTL_COMMON_SPEC_DEFAULTS_H_
#define RUNCTL_COMMON_SPEC_DEFAULTS_H_

#include "runctl/v1/spec.pb.h"

namespace runctl {

// What `watch.stop_file` adds to the folder by default.
inline constexpr char kDefaultStopFile[] = "/STOP";

// Sets every unset key that has a default. Runs store the result, so a later change of a default
// does not change them. Idempotent.
void FillDefaults(v1::RunSpec& spec);

}  // namespace runctl

#endif  // RUNCTL_COMMON_SPEC_DEFAULTS_H_
