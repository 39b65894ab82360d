#include "common/daemon.h"

#include <memory>
#include <thread>

#include "absl/status/status_macros.h"
#include "common/address.h"
#include "common/connection.h"
#include "common/metrics_server.h"
#include "common/node.h"
#include "common/process.h"
#include "common/signals.h"

namespace runctl {

absl::Status RunDaemon(const DaemonOptions& options, v1::Node node,
                       const prometheus::Registry& metrics, const std::vector<NodeLoop>& loops) {
  HandleShutdownSignals();
  ProgramPath();  // Remembered now, before an upgrade can replace the file.
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Connection> connection,
                        Connection::Create(options.connection));
  ABSL_ASSIGN_OR_RETURN(const Address address, Address::Parse(options.metrics_listen));
  ABSL_ASSIGN_OR_RETURN(const auto exporter,
                        MetricsServer::Start({.address = address, .sources = {&metrics}}));
  node.set_metrics_address(address.Endpoint(exporter->port(), HostName()));
  std::vector<absl::Status> results(loops.size());
  std::vector<std::jthread> threads;
  threads.reserve(loops.size());
  for (size_t i = 0; i < loops.size(); ++i) {
    threads.emplace_back([&, i] {
      results[i] = loops[i](*connection, node);
      RequestShutdown();
    });
  }
  WaitForShutdown();
  connection->Interrupt();
  threads.clear();
  absl::Status first_error;
  for (const absl::Status& result : results) first_error.Update(result);
  return first_error;
}

}  // namespace runctl
