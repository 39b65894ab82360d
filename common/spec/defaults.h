#ifndef RUNCTL_COMMON_SPEC_DEFAULTS_H_
#define RUNCTL_COMMON_SPEC_DEFAULTS_H_

#include "runctl/v1/spec.pb.h"

namespace runctl {

// Sets every unset key that has a default. Runs store the result, so a later change of a default
// does not change them. Idempotent.
void FillDefaults(v1::RunSpec& spec);

inline bool HasValidation(const v1::RunSpec& spec) {
  return !spec.data().valid().empty() || spec.data().valid_fraction() > 0;
}

inline bool HasTest(const v1::RunSpec& spec) {
  return !spec.data().test().empty() || spec.data().test_fraction() > 0;
}

}  // namespace runctl

#endif  // RUNCTL_COMMON_SPEC_DEFAULTS_H_
