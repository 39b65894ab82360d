// The names in braces that a command's arguments may hold, such as {params.lr}.

#ifndef RUNCTL_COMMON_SPEC_PLACEHOLDERS_H_
#define RUNCTL_COMMON_SPEC_PLACEHOLDERS_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runctl/v1/spec.pb.h"

namespace runctl {

using Command = google::protobuf::RepeatedPtrField<std::string>;

// Values by name, beside those that the spec gives: {params.NAME}, {seed} and {source}.
using Placeholders = std::map<std::string, std::string, std::less<>>;

// `resume_from` is empty when there is no checkpoint, and `data` unless a user names a file.
Placeholders TrainerPlaceholders(const std::string& resume_from);
Placeholders ScorerPlaceholders(const std::string& checkpoint, int64_t step,
                                const std::string& split, const std::string& data = "");

// Replaces the placeholders in `argument`. Other braces, as in JSON or a line of Python, stay as
// they are, and {{name}} stands for {name}. An empty {resume_from} takes the rest of its path with
// it. InvalidArgument for an unknown parameter, or a placeholder of the other kind of command.
absl::StatusOr<std::string> Expand(std::string_view argument, const Placeholders& available,
                                   const v1::RunSpec& spec);

// The same, but an argument that is only {params.NAME?FLAG}, {params.NAME?ON:OFF} or {params.NAME*}
// may become none or several.
absl::StatusOr<std::vector<std::string>> ExpandToArguments(std::string_view argument,
                                                           const Placeholders& available,
                                                           const v1::RunSpec& spec);

bool Mentions(const Command& command, std::string_view name);

}  // namespace runctl

#endif  // RUNCTL_COMMON_SPEC_PLACEHOLDERS_H_
