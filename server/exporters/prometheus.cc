#include "server/exporters/prometheus.h"

#include <array>
#include <exception>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/log.h"
#include "common/proto_enum.h"
#include "prometheus/collectable.h"
#include "prometheus/exposer.h"
#include "prometheus/metric_family.h"
#include "server/coordinator/run_view.h"
#include "server/policy/lifecycle.h"

namespace runctl::server {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;

struct RunGauge {
  const char* name;
  const char* help;
  std::optional<double> (*read)(const v1::Run&);
};

std::optional<double> If(bool present, double value) {
  return present ? std::optional(value) : std::nullopt;
}

constexpr std::array<RunGauge, 5> kRunGauges = {{
    {.name = "runctl_run_step",
     .help = "Optimizer updates in the run's history.",
     .read = [](const v1::Run& run) { return If(true, static_cast<double>(run.step())); }},
    {.name = "runctl_run_loss",
     .help = "The latest training loss.",
     .read = [](const v1::Run& run) { return If(run.has_loss(), run.loss()); }},
    {.name = "runctl_run_steps_per_second",
     .help = "Throughput over the last few seconds of training.",
     .read =
         [](const v1::Run& run) { return If(run.has_steps_per_second(), run.steps_per_second()); }},
    {.name = "runctl_run_best_value",
     .help = "The best value so far of the run's validation metric.",
     .read = [](const v1::Run& run) { return If(run.best().has_value(), run.best().value()); }},
    {.name = "runctl_run_evaluation_lag",
     .help = "Evaluation points that have no verdict yet.",
     .read = [](const v1::Run& run) { return If(true, run.evaluation_lag()); }},
}};

prometheus::MetricFamily GaugeFamily(const char* name, const char* help) {
  return {.name = name, .help = help, .type = prometheus::MetricType::Gauge};
}

void AddSample(prometheus::MetricFamily& family, Labels labels, double value) {
  prometheus::ClientMetric& sample = family.metric.emplace_back();
  sample.label = std::move(labels);
  sample.gauge.value = value;
}

prometheus::MetricFamily Sample(const RunGauge& gauge, const std::vector<v1::Run>& runs) {
  prometheus::MetricFamily family = GaugeFamily(gauge.name, gauge.help);
  for (const v1::Run& run : runs) {
    if (const std::optional<double> value = gauge.read(run)) {
      AddSample(family,
                {{.name = "experiment", .value = run.experiment()},
                 {.name = "id", .value = run.id()},
                 {.name = "run", .value = run.name()}},
                *value);
    }
  }
  return family;
}

class RunCollector final : public prometheus::Collectable {
 public:
  explicit RunCollector(Coordinator& coordinator) : coordinator_(coordinator) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    std::vector families = {GaugeFamily("runctl_runs", "Runs by state.")};
    std::vector<v1::Run> active;
    const absl::Status status = coordinator_.store().Read([&](store::Db& db) {
      for (int number = v1::RUN_STATE_QUEUED; number <= v1::RunState_MAX; ++number) {
        const auto state = static_cast<v1::RunState>(number);
        AddSample(families[0], {{.name = "state", .value = Word(state)}},
                  static_cast<double>(store::CountRuns(db, state)));
        if (policy::HasEnded(state)) continue;
        for (const store::RunRow& run : store::RunsInState(db, state)) {
          // A long queue of runs that have never started has nothing to show.
          if (run.attempt > 0) active.push_back(ViewRun(coordinator_, db, run));
        }
      }
      return absl::OkStatus();
    });
    if (!status.ok()) {
      Log("cannot collect metrics: ", status.message());
      return {};
    }
    for (const RunGauge& gauge : kRunGauges) families.push_back(Sample(gauge, active));
    return families;
  }

 private:
  Coordinator& coordinator_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<PrometheusExporter>> PrometheusExporter::Start(
    const Address& address, Coordinator& coordinator) {
  try {
    return std::unique_ptr<PrometheusExporter>(new PrometheusExporter(address, coordinator));
  } catch (const std::exception&) {
    return absl::UnavailableError(absl::StrCat(
        "cannot listen on ", address.ToString(),
        ": the port is taken or the address is not this machine's (see --metrics-listen)"));
  }
}

PrometheusExporter::PrometheusExporter(const Address& address, Coordinator& coordinator)
    : collector_(std::make_shared<RunCollector>(coordinator)),
      exposer_(std::make_unique<prometheus::Exposer>(address.ToString())) {
  exposer_->RegisterCollectable(collector_);
}

PrometheusExporter::~PrometheusExporter() = default;

int PrometheusExporter::port() const { return exposer_->GetListeningPorts().front(); }

}  // namespace runctl::server
