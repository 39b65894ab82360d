#ifndef RUNCTL_TESTS_SUPPORT_SPEC_H_
#define RUNCTL_TESTS_SUPPORT_SPEC_H_

#include <string>
#include <vector>

#include "common/spec/load.h"
#include "tests/support/status.h"

namespace runctl::test {

// A complete spec for a table that need not exist, with overrides such as "train.max_steps=10".
inline v1::RunSpec Spec(const std::vector<std::string>& overrides = {}) {
  v1::RunSpec spec;
  spec.mutable_data()->add_train("/data/train.csv");
  spec.mutable_data()->set_label("-1");
  return Must(OverrideSpec(spec, overrides));
}

}  // namespace runctl::test

#endif  // RUNCTL_TESTS_SUPPORT_SPEC_H_
