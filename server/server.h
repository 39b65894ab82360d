#ifndef RUNCTL_SERVER_SERVER_H_
#define RUNCTL_SERVER_SERVER_H_

#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "common/address.h"

namespace runctl::server {

struct ServerOptions {
  std::string home;
  // Empty means the file in home, if there is one.
  std::string config;
  // Empty means the default, under home.
  std::string artifacts;
  std::string listen{kDefaultListen};
  std::string metrics_listen{kDefaultMetricsListen};
  std::string tls_cert;
  std::string tls_key;
  bool plaintext = false;
  absl::Duration lease = absl::Seconds(15);
};

// Serves until a signal asks for a shutdown.
absl::Status Serve(const ServerOptions& options);

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_SERVER_H_
