// How a worker tells a trainer of its group: through torchrun's variables.

#ifndef RUNCTL_WORKER_GROUP_VARIABLES_H_
#define RUNCTL_WORKER_GROUP_VARIABLES_H_

#include <map>
#include <string>

#include "common/address.h"
#include "runctl/v1/trainer_service.pb.h"

namespace runctl::worker {

// The address that the worker advertises.
inline constexpr char kAddressVariable[] = "RUNCTL_ADDRESS";

void SetGroupVariables(const v1::AcquireRunResponse& lease, const Address& rendezvous,
                       const std::string& host, const std::string& interface,
                       std::map<std::string, std::string>& environment);

// 0 outside a group.
int RankFromEnvironment();

// 0 if it is not set.
int IntegerVariable(const char* name);

}  // namespace runctl::worker

#endif  // RUNCTL_WORKER_GROUP_VARIABLES_H_
