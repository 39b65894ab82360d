// Defaults and checks for what the built-in scorer does.

#ifndef RUNCTL_COMMON_SPEC_EVALUATION_H_
#define RUNCTL_COMMON_SPEC_EVALUATION_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "common/spec/checker.h"
#include "runctl/v1/spec.pb.h"

namespace runctl {

void FillScoring(v1::RunSpec& spec);
void CheckScoring(SpecChecker& check, const v1::RunSpec& spec);

// An error unless the built-in scorer may know the metric; only a plug-in knows its own.
absl::Status CheckMetricName(const v1::RunSpec& spec, std::string_view name);

// An error unless a built-in model's data has a split of that name.
absl::Status CheckSplitName(const v1::RunSpec& spec, const std::string& name);

}  // namespace runctl

#endif  // RUNCTL_COMMON_SPEC_EVALUATION_H_
