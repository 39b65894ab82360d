#ifndef RUNCTL_WORKER_GROUP_RENDEZVOUS_H_
#define RUNCTL_WORKER_GROUP_RENDEZVOUS_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "common/address.h"

namespace runctl::worker {

// Where the ranks of one attempt find each other: c10d's store, hosted by rank 0's worker as by
// torchrun's agent. Left to itself, a trainer's would listen on every address.
class Rendezvous {
 public:
  // On a free port of the IPv4 address `host`.
  static absl::StatusOr<std::unique_ptr<Rendezvous>> Host(const std::string& host);
  virtual ~Rendezvous() = default;

  virtual Address address() const = 0;
};

// The network interface that has the IPv4 address `host`. InvalidArgument if none has.
absl::StatusOr<std::string> InterfaceOf(const std::string& host);

}  // namespace runctl::worker

#endif  // RUNCTL_WORKER_GROUP_RENDEZVOUS_H_
