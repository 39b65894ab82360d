// The keys that say where a run trains and is evaluated.

#ifndef RUNCTL_COMMON_SPEC_PLACEMENT_H_
#define RUNCTL_COMMON_SPEC_PLACEMENT_H_

#include <string_view>

#include "common/spec/checker.h"
#include "runctl/v1/spec.pb.h"

namespace runctl {

inline constexpr int kMaxReplicas = 1024;

void FillPlacement(v1::RunSpec& spec);
void CheckPlacement(SpecChecker& check, const v1::RunSpec& spec);

// Whether a daemon may have it as a label.
bool IsLabel(std::string_view text);

}  // namespace runctl

#endif  // RUNCTL_COMMON_SPEC_PLACEMENT_H_
