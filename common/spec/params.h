// The free-form values of `params`.

#ifndef RUNCTL_COMMON_SPEC_PARAMS_H_
#define RUNCTL_COMMON_SPEC_PARAMS_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runctl/params.h"
#include "runctl/v1/spec.pb.h"

namespace runctl {

// What an unquoted scalar stands for: true or false, an integer, a number, or else text. Unlike in
// YAML 1.1, 1e-3 is a number, and "no" and 007 are text.
v1::Value PlainValue(const std::string& text);

// The parameter at a path such as "model.depth".
// InvalidArgument if there is none.
absl::StatusOr<const v1::Value*> FindParam(const v1::RunSpec& spec, std::string_view path);

// Text as it is, and all else as JSON.
std::string ArgumentText(const v1::Value& value);

using ParamMap = google::protobuf::Map<std::string, v1::Value>;

// Sets each of `over` in `params`. Where both have a map under a name, the maps are merged.
void MergeParams(const ParamMap& over, ParamMap& params);

// The parameters travel in one environment variable, and Linux allows 128 KiB for each.
inline constexpr size_t kMaxParamsBytes = 100'000;

Params FlatParams(const v1::RunSpec& spec);

// All of them, as one JSON object.
std::string ParamsText(const v1::RunSpec& spec);

}  // namespace runctl

#endif  // RUNCTL_COMMON_SPEC_PARAMS_H_
