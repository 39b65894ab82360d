#ifndef RUNCTL_COMMON_CONNECTION_OPTIONS_H_
#define RUNCTL_COMMON_CONNECTION_OPTIONS_H_

#include <string>

namespace runctl {

// How to reach a server: through its home directory, or by its address. Empty means not given.
struct ConnectionOptions {
  std::string home;
  std::string server;
  std::string token_file;
  // With it, the connection uses TLS.
  std::string ca_file;
};

// The largest gRPC message that any runctl program accepts.
inline constexpr int kMaxMessageBytes = 16 << 20;

}  // namespace runctl

#endif  // RUNCTL_COMMON_CONNECTION_OPTIONS_H_
