#ifndef RUNCTL_CLIENT_SUBMISSION_H_
#define RUNCTL_CLIENT_SUBMISSION_H_

#include "absl/status/status.h"
#include "absl/status/status_macros.h"
#include "client/output.h"
#include "client/pack.h"
#include "common/spec/kind.h"
#include "runctl/v1/code.pb.h"
#include "runctl/v1/spec.pb.h"

namespace runctl::client {

// Records the interpreter that this shell would start, and the commit of the spec's code.
void DescribeCode(const v1::RunSpec& spec, v1::Submission& submission);

// Adds the code as it is now to a request, with what it depends on, and prints what is not copied.
absl::Status AddCode(const v1::RunSpec& spec, auto& request) {
  if (!HasCommands(spec)) return absl::OkStatus();
  DescribeCode(spec, *request.mutable_submission());
  if (!spec.code().snapshot()) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(*request.mutable_code(), PackCode(spec, PrintNote));
  return absl::OkStatus();
}

}  // namespace runctl::client

#endif  // RUNCTL_CLIENT_SUBMISSION_H_
