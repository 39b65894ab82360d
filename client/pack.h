#ifndef RUNCTL_CLIENT_PACK_H_
#define RUNCTL_CLIENT_PACK_H_

#include "absl/status/statusor.h"
#include "runctl/v1/code.pb.h"
#include "runctl/v1/spec.pb.h"

namespace runctl::client {

// Takes the snapshot of the spec's code folder. InvalidArgument, naming what is large, as soon as
// it passes a limit. The Python package does the same in _code.py.
absl::StatusOr<v1::Snapshot> PackCode(const v1::RunSpec& spec);

}  // namespace runctl::client

#endif  // RUNCTL_CLIENT_PACK_H_
