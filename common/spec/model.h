// The defaults and the checks of `model`, `plugin` and `init`.

#ifndef RUNCTL_COMMON_SPEC_MODEL_H_
#define RUNCTL_COMMON_SPEC_MODEL_H_

#include "common/spec/checker.h"
#include "runctl/v1/spec.pb.h"

namespace runctl {

void FillModel(v1::RunSpec& spec);
void CheckModel(SpecChecker& check, const v1::RunSpec& spec);

}  // namespace runctl

#endif  // RUNCTL_COMMON_SPEC_MODEL_H_
