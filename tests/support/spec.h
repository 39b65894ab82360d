#ifndef RUNCTL_TESTS_SUPPORT_SPEC_H_
#define RUNCTL_TESTS_SUPPORT_SPEC_H_

#include <map>
#include <string>
#include <vector>

#include "common/spec/kind.h"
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

// The same for any kind of run. A script validates in line unless it is given `evaluation.command`.
inline v1::RunSpec SpecOf(RunKind kind, const std::vector<std::string>& overrides = {}) {
  if (kind == RunKind::kBuiltin) return Spec(overrides);
  const std::map<RunKind, std::string> texts = {
      {RunKind::kCommand, "train: {command: [train]}"},
      {RunKind::kAttached, "attached: true"},
      {RunKind::kWatched,
       "watch: {folder: /watched, pattern: 'm-{step}'}\nevaluation: {command: [score]}"}};
  v1::RunSpec spec = Must(ParseSpec({.bytes = texts.at(kind), .overrides = overrides}));
  if (spec.has_code()) spec.mutable_code()->set_snapshot(false);
  return spec;
}

}  // namespace runctl::test

#endif  // RUNCTL_TESTS_SUPPORT_SPEC_H_
