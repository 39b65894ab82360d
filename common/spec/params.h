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

// The parameter at a path such as "model.depth", as an argument: text as it is, and all else as
// JSON. InvalidArgument if there is none.
absl::StatusOr<std::string> ParamText(const v1::RunSpec& spec, std::string_view path);

Params FlatParams(const v1::RunSpec& spec);

// All of them, as one JSON object.
std::string ParamsText(const v1::RunSpec& spec);

}  // namespace runctl

#endif  // RUNCTL_COMMON_SPEC_PARAMS_H_
