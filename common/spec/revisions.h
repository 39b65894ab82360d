// A run's spec can change when the run is resumed. Each revision holds from a step on.

#ifndef RUNCTL_COMMON_SPEC_REVISIONS_H_
#define RUNCTL_COMMON_SPEC_REVISIONS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runctl/v1/spec.pb.h"

namespace runctl {

// In step order, with the first from step 0.
using Revisions = google::protobuf::RepeatedPtrField<v1::SpecRevision>;

// The spec for the verdict on `step` and for the update that follows it.
const v1::RunSpec& SpecAt(const Revisions& revisions, int64_t step);

// The position of that spec; -1 if there is none.
int RevisionAt(const Revisions& revisions, int64_t step);

const v1::RunSpec& LatestSpec(const Revisions& revisions);

std::vector<std::string> DifferingKeys(const v1::RunSpec& before, const v1::RunSpec& after);

// The same, but InvalidArgument if one of them is fixed for a run's life.
absl::StatusOr<std::vector<std::string>> RevisedKeys(const v1::RunSpec& before,
                                                     const v1::RunSpec& after);

// The key's value in `spec`, if a resume has changed it from `first`.
std::optional<v1::Value> RevisedValue(const v1::RunSpec& spec, const std::string& key,
                                      const v1::Value& first);
// Such as "changed params.lr from 0.1 to 0.01".
std::string DescribeChanges(const v1::RunSpec& before, const v1::RunSpec& after,
                            std::span<const std::string> keys);

}  // namespace runctl

#endif  // RUNCTL_COMMON_SPEC_REVISIONS_H_
