// How runs come to be. See UserService and TrainerService for the contracts.

#ifndef RUNCTL_SERVER_COORDINATOR_SUBMISSIONS_H_
#define RUNCTL_SERVER_COORDINATOR_SUBMISSIONS_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "runctl/v1/trainer_service.pb.h"
#include "runctl/v1/user_service.pb.h"
#include "server/coordinator/coordinator.h"

namespace runctl::server {

absl::StatusOr<v1::ParseSpecResponse> ParseSpec(Coordinator& coordinator,
                                                const v1::ParseSpecRequest& request);
absl::StatusOr<v1::SubmitRunResponse> SubmitRun(Coordinator& coordinator,
                                                const v1::SubmitRunRequest& request);
absl::StatusOr<v1::AttachRunResponse> AttachRun(Coordinator& coordinator,
                                                const v1::AttachRunRequest& request);
absl::StatusOr<v1::GetCodeResponse> GetCode(Coordinator& coordinator,
                                            const v1::GetCodeRequest& request);

// Whether `text` has the form of the ids that runs get.
bool IsRunId(std::string_view text);

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_COORDINATOR_SUBMISSIONS_H_
