#ifndef RUNCTL_SERVER_EXPORTERS_PROMETHEUS_H_
#define RUNCTL_SERVER_EXPORTERS_PROMETHEUS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "common/address.h"
#include "server/coordinator/coordinator.h"

namespace prometheus {
class Collectable;
class Exposer;
}  // namespace prometheus

namespace runctl::server {

// Serves /metrics until it is destroyed. Values are read from the database at each scrape, so a
// run's series end with the run.
class PrometheusExporter {
 public:
  static absl::StatusOr<std::unique_ptr<PrometheusExporter>> Start(const Address& address,
                                                                   Coordinator& coordinator);
  ~PrometheusExporter();

  int port() const;

 private:
  PrometheusExporter(const Address& address, Coordinator& coordinator);

  std::shared_ptr<prometheus::Collectable> collector_;
  std::unique_ptr<prometheus::Exposer> exposer_;
};

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_EXPORTERS_PROMETHEUS_H_
