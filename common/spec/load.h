// From what a user wrote to a complete, valid spec. Every error is InvalidArgument and says where
// the bad key was set.

#ifndef RUNCTL_COMMON_SPEC_LOAD_H_
#define RUNCTL_COMMON_SPEC_LOAD_H_

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "runctl/v1/spec.pb.h"

namespace runctl {

// Reads a YAML or JSON file and applies `overrides` ("a.b=value"). Paths become absolute: those in
// the file from its folder, those in overrides from the working directory, and both from data.root
// if that is set. The name defaults to the file's.
absl::StatusOr<v1::RunSpec> LoadSpec(const std::string& path,
                                     std::span<const std::string> overrides);

// Applies `overrides` to a stored spec.
absl::StatusOr<v1::RunSpec> OverrideSpec(v1::RunSpec spec, std::span<const std::string> overrides);

// Fills in the defaults of a spec that arrived as a message, and checks it.
absl::StatusOr<v1::RunSpec> CompleteSpec(v1::RunSpec spec);

}  // namespace runctl

#endif  // RUNCTL_COMMON_SPEC_LOAD_H_
