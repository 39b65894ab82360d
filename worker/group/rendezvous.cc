#include "worker/group/rendezvous.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <chrono>
#include <cstdint>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/text.h"
#include "ml/runtime.h"
#include "torch/csrc/distributed/c10d/TCPStore.hpp"

namespace runctl::worker {
namespace {

class HostedStore final : public Rendezvous {
 public:
  HostedStore(Address address, int socket)
      : address_(std::move(address)),
        // The store takes the socket over.
        store_(c10::make_intrusive<c10d::TCPStore>(
            address_.host, c10d::TCPStoreOptions{.port = static_cast<uint16_t>(address_.port),
                                                 .isServer = true,
                                                 .waitWorkers = false,
                                                 .timeout = std::chrono::seconds(10),
                                                 .masterListenFd = socket})) {}

  Address address() const override { return address_; }

 private:
  Address address_;
  c10::intrusive_ptr<c10d::TCPStore> store_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Rendezvous>> Rendezvous::Host(const std::string& host) {
  sockaddr_in bound = {.sin_family = AF_INET};
  socklen_t size = sizeof bound;
  const Fd listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  auto* generic = reinterpret_cast<sockaddr*>(&bound);
  if (inet_pton(AF_INET, host.c_str(), &bound.sin_addr) != 1 ||
      bind(listener.get(), generic, size) != 0 || listen(listener.get(), SOMAXCONN) != 0 ||
      getsockname(listener.get(), generic, &size) != 0) {
    return absl::UnavailableError(FileError("listen on", host).message());
  }
  std::unique_ptr<Rendezvous> made;
  const absl::Status status = ml::CatchExceptions([&] {
    made = std::make_unique<HostedStore>(Address{.host = host, .port = ntohs(bound.sin_port)},
                                         fcntl(listener.get(), F_DUPFD_CLOEXEC, 0));
    return absl::OkStatus();
  });
  if (!status.ok()) return absl::UnavailableError(status.message());
  return made;
}

absl::StatusOr<std::string> InterfaceOf(const std::string& host) {
  in_addr wanted{};
  ifaddrs* interfaces = nullptr;
  if (inet_pton(AF_INET, host.c_str(), &wanted) == 1 && getifaddrs(&interfaces) == 0) {
    const absl::Cleanup free = [&] { freeifaddrs(interfaces); };
    for (const ifaddrs* entry = interfaces; entry != nullptr; entry = entry->ifa_next) {
      const auto* address = reinterpret_cast<const sockaddr_in*>(entry->ifa_addr);
      if (address != nullptr && address->sin_family == AF_INET &&
          address->sin_addr.s_addr == wanted.s_addr)
        return entry->ifa_name;
    }
  }
  return absl::InvalidArgumentError(
      absl::StrCat("--advertise: ", Quote(host), " is not an IPv4 address of this machine"));
}

}  // namespace runctl::worker
