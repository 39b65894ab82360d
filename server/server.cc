#include "server/server.h"

#include <memory>
#include <stop_token>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/home.h"
#include "common/log.h"
#include "common/signals.h"
#include "server/coordinator/coordinator.h"
#include "server/coordinator/disk.h"
#include "server/coordinator/leases.h"
#include "server/exporters/prometheus.h"
#include "server/rpc/access.h"
#include "server/rpc/listener.h"

namespace runctl::server {
namespace {

constexpr absl::Duration kShortestLease = absl::Seconds(1);
constexpr absl::Duration kLeaseCheckInterval = absl::Milliseconds(100);
constexpr absl::Duration kSweepRetryInterval = absl::Seconds(5);

// Logs the failures of a background loop, once each.
void LogChange(const absl::Status& status, absl::Status& last) {
  if (!status.ok() && status != last) Log(status.message());
  last = status;
}

void RunJanitor(const std::stop_token& stop, Coordinator& coordinator) {
  Changes::Subscription sweeps(coordinator.changes(), Changes::kSweeps);
  const std::stop_callback wake(stop, [&] { sweeps.Wake(); });
  for (absl::Status last; !stop.stop_requested(); sweeps.Wait(kSweepRetryInterval)) {
    LogChange(SweepFolders(coordinator), last);
    coordinator.reserve().Refill();
  }
}

absl::StatusOr<Fd> ClaimHome(const Home& home) {
  ABSL_RETURN_IF_ERROR(home.Create());
  absl::StatusOr<Fd> lock = LockFile(home.server_lock());
  if (!absl::IsAlreadyExists(lock.status())) return lock;
  return absl::FailedPreconditionError(absl::StrCat("another server (process ",
                                                    LockHolder(home.server_lock()).value_or(0),
                                                    ") is running in ", home.path()));
}

}  // namespace

absl::Status Serve(const ServerOptions& options) {
  if (options.lease < kShortestLease)
    return absl::InvalidArgumentError("--lease must be 1s or more");
  ABSL_ASSIGN_OR_RETURN(const Address address, Address::Parse(options.listen));
  ABSL_ASSIGN_OR_RETURN(const Address metrics_address, Address::Parse(options.metrics_listen));
  ABSL_ASSIGN_OR_RETURN(const Home home, Home::Find(options.home));
  HandleShutdownSignals();

  ABSL_ASSIGN_OR_RETURN(const Fd lock, ClaimHome(home));
  const auto withdraw_endpoints = [&] {
    RemoveTree(home.endpoint()).IgnoreError();
    RemoveTree(home.metrics_endpoint()).IgnoreError();
  };
  withdraw_endpoints();  // A killed server leaves them behind.
  ABSL_ASSIGN_OR_RETURN(const Access access, Access::Load(home));
  ABSL_ASSIGN_OR_RETURN(
      const std::unique_ptr<Coordinator> coordinator,
      Coordinator::Open(
          {.database = home.database(),
           .artifacts = options.artifacts.empty() ? "" : AbsolutePath(options.artifacts),
           .default_artifacts = home.artifacts(),
           .lease = options.lease}));

  ABSL_ASSIGN_OR_RETURN(const auto listener, Listener::Start({.address = address,
                                                              .tls_cert = options.tls_cert,
                                                              .tls_key = options.tls_key,
                                                              .plaintext = options.plaintext},
                                                             *coordinator, access));
  ABSL_ASSIGN_OR_RETURN(const auto exporter,
                        PrometheusExporter::Start(metrics_address, *coordinator));
  const absl::Cleanup withdraw = withdraw_endpoints;
  const std::string endpoint = address.Endpoint(listener->port());
  const std::string metrics_endpoint = metrics_address.Endpoint(exporter->port());
  ABSL_RETURN_IF_ERROR(WriteFileAtomically(home.metrics_endpoint(), metrics_endpoint + "\n"));
  ABSL_RETURN_IF_ERROR(WriteFileAtomically(home.endpoint(), endpoint + "\n"));
  Log("serving ", home.path(), " on ", endpoint, ", with metrics at http://", metrics_endpoint,
      "/metrics");

  const std::jthread janitor([&](const std::stop_token& stop) { RunJanitor(stop, *coordinator); });
  for (absl::Status last; !WaitForShutdown(kLeaseCheckInterval);) {
    LogChange(CheckLeases(*coordinator), last);
  }
  Log("shutting down");
  return absl::OkStatus();
}

}  // namespace runctl::server
