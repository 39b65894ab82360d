// The defaults and the checks of `data`.

#ifndef RUNCTL_COMMON_SPEC_DATA_H_
#define RUNCTL_COMMON_SPEC_DATA_H_

#include "common/spec/checker.h"
#include "runctl/v1/spec.pb.h"

namespace runctl {

void FillData(v1::RunSpec& spec);

// What can be told without the files. The readers check the rest.
void CheckData(SpecChecker& check, const v1::RunSpec& spec);

}  // namespace runctl

#endif  // RUNCTL_COMMON_SPEC_DATA_H_
