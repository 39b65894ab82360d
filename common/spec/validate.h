#ifndef RUNCTL_COMMON_SPEC_VALIDATE_H_
#define RUNCTL_COMMON_SPEC_VALIDATE_H_

#include <optional>
#include <string>

#include "runctl/v1/spec.pb.h"

namespace runctl {

inline constexpr size_t kMaxSpecBytes = 1'000'000;
inline constexpr size_t kMaxNameBytes = 128;

struct SpecProblem {
  // Such as "train.batch_size".
  std::string key;
  std::string message;
};

// The first thing that is wrong with a spec whose defaults are filled in. Opens no file.
std::optional<SpecProblem> FindProblem(const v1::RunSpec& spec);

}  // namespace runctl

#endif  // RUNCTL_COMMON_SPEC_VALIDATE_H_
