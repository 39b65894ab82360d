// The defaults and the checks of `optimizer` and `schedule`, whose keys depend on their kind.

#ifndef RUNCTL_COMMON_SPEC_RECIPE_H_
#define RUNCTL_COMMON_SPEC_RECIPE_H_

#include "common/spec/checker.h"
#include "runctl/v1/spec.pb.h"

namespace runctl {

void FillRecipe(v1::RunSpec& spec);
void CheckRecipe(SpecChecker& check, const v1::RunSpec& spec);

// Whether the schedule would take its horizon from the run's limit.
bool LacksHorizon(const v1::RunSpec& spec);

}  // namespace runctl

#endif  // RUNCTL_COMMON_SPEC_RECIPE_H_
