#include "server/ops/attempts/scheduler.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "common/base/status_macros.h"
#include "common/base/time.h"
#include "server/core/checks.h"
#include "server/core/grants.h"
#include "server/core/leases.h"
#include "server/core/liveness.h"
#include "server/core/notifier.h"
#include "server/core/run_change.h"
#include "server/ops/fleet/fleet.h"
#include "server/policy/placement.h"
#include "server/store/db.h"
#include "server/store/demands.h"
#include "server/store/ranks.h"
#include "server/store/runs.h"

namespace runctl::server {
namespace {

// Empty if the cluster has never had GPUs, or the spec asks for none.
std::string WhyOnCpu(store::Db& db, int64_t run, std::span<const policy::Machine> machines) {
  const policy::Demand demand = store::LoadDemand(db, run);
  if (!demand.leaves_device_open()) return "";
  const auto has_gpus = [](const policy::Machine& machine) { return machine.gpus > 0; };
  if (std::ranges::none_of(machines, has_gpus))
    return store::HasTrainedOnGpus(db) ? "no worker with a GPU is connected" : "";
  const bool usable = std::ranges::any_of(machines, [&](const policy::Machine& machine) {
    return has_gpus(machine) && (machine.cuda || !demand.needs_trainer());
  });
  return usable ? "the workers that fit it lack a GPU of one model for each replica"
                : "the workers with GPUs have a runctl-trainer that was built without CUDA";
}

// Keeps the kind of device that the run gets, and tells of it where there was a choice.
void NoteDevice(const policy::Fleet& fleet, const policy::Allocation& first, RunChange& change) {
  const store::RunRow& run = change.run();
  const std::string device(first.gpus > 0 ? fleet.machines[first.machine].gpu_model : policy::kCpu);
  const std::string before = store::LoadEvaluationDemand(change.db(), run.key).trained_on;
  if (device == before) return;
  const std::string why = first.gpus > 0 ? "" : WhyOnCpu(change.db(), run.key, fleet.machines);
  store::SetTrainedOn(change.db(), run.key, device);
  if (first.gpus > 0 || !why.empty() || !before.empty())
    change.Record("device", run.step,
                  absl::StrCat("it trains on the ", device, why.empty() ? "" : ", because ", why));
}

void AllocateRanks(const Coordinator& coordinator, FleetView view,
                   const policy::Plan::Placement& placement, RunChange& change) {
  const std::vector<policy::Allocation>& allocations = placement.allocations;
  std::vector<store::RankRow> ranks;
  std::map<size_t, v1::AcquireRunResponse> by_machine;
  std::vector<std::string> names;
  for (const policy::Allocation& allocation : allocations) {
    const v1::Node& node = view.nodes[allocation.machine];
    v1::AcquireRunResponse& shared = by_machine[allocation.machine];
    if (shared.local_replicas() == 0) {
      shared.set_worker_rank(static_cast<int>(names.size()));
      names.push_back(node.name());
    }
    shared.set_local_replicas(shared.local_replicas() + 1);
    const auto gpus =
        std::span(view.free_gpus[allocation.machine]).subspan(shared.gpus_size(), allocation.gpus);
    shared.mutable_gpus()->Add(gpus.begin(), gpus.end());
    ranks.push_back({.run = change.run().key,
                     .rank = static_cast<int>(ranks.size()),
                     .node_id = node.id(),
                     .node_name = node.name(),
                     .gpus = absl::StrJoin(gpus, ","),
                     .fills_for = placement.fills_for});
  }
  change.BeginAttempt(names, /*request_id=*/"", /*foreground=*/false);
  store::NoteTrainingTurn(change.db(), change.run().owner);
  NoteDevice(view.fleet, allocations.front(), change);
  const int replicas = change.spec().train().replicas();
  for (store::RankRow& rank : ranks) {
    v1::AcquireRunResponse& shared = by_machine[allocations[rank.rank].machine];
    v1::AcquireRunResponse lease = DescribeLease(coordinator, change.run(), rank.rank);
    lease.MergeFrom(shared);
    shared.set_local_rank(shared.local_rank() + 1);
    // A command for several replicas needs its variables even when it is alone.
    if (replicas > 1 || lease.command()) lease.set_replicas(replicas);
    rank.attempt = change.run().attempt;
    rank.lease = {lease.SerializeAsString()};
    store::SaveRank(change.db(), rank);
  }
  if (ranks.size() > 1) change.Wake(Notifier::kQueue);
}

// Far cheaper than a plan.
bool MayHaveToEvict(Coordinator& coordinator, store::Db& db) {
  return store::QueueOutranksARank(db) ||
         std::ranges::any_of(coordinator.liveness().Nodes(Role::kWorker),
                             [&](const v1::Node& node) { return TakesNoWork(db, node); });
}

std::string WhyEvicted(store::Db& db, const policy::Plan::Eviction& eviction) {
  if (!eviction.for_run) return "its worker is draining";
  return absl::StrCat(
      "it makes way for ", store::RunByKey(db, *eviction.for_run).value_or(store::RunRow()).name,
      eviction.gives_back ? ", whose room it had filled" : ", which has a higher priority");
}

}  // namespace

absl::StatusOr<v1::AcquireRunResponse> AcquireRun(Coordinator& coordinator,
                                                  const v1::AcquireRunRequest& request) {
  RETURN_IF_ERROR(CheckNode(request.node(), request.request_id()));
  coordinator.liveness().SeeNode(Role::kWorker, request.node());
  const auto own_rank = [&](store::Db& db) {
    return store::RankFor(db, request.node().id(), request.request_id());
  };
  FleetView view;
  policy::Plan::Placement chosen;
  const auto find = [&](store::Db& db) -> std::optional<store::RunRow> {
    if (const auto rank = own_rank(db)) return store::RunByKey(db, rank->run);
    view = ViewFleet(coordinator, db, &request.node());
    for (const policy::Plan::Placement& placement : policy::Place(view.fleet).placements) {
      if (std::ranges::none_of(placement.allocations, [&](const policy::Allocation& allocation) {
            return view.nodes[allocation.machine].id() == request.node().id();
          }))
        continue;
      chosen = placement;
      return store::RunByKey(db, placement.run);
    }
    return std::nullopt;
  };
  // Most polls find nothing, and should not hold up the writer for that.
  bool ready = false;
  RETURN_IF_ERROR(coordinator.store().Read([&](store::Db& db) {
    ready = find(db).has_value();
    return absl::OkStatus();
  }));
  v1::AcquireRunResponse response;
  if (!ready) return response;
  chosen = {};
  absl::Status status = coordinator.ChangeRun(
      [&](store::Db& db) -> absl::StatusOr<store::RunRow> {
        if (auto run = find(db)) return *std::move(run);
        return absl::NotFoundError("another call took the run");
      },
      [&](RunChange& change) {
        if (!chosen.allocations.empty()) AllocateRanks(coordinator, view, chosen, change);
        coordinator.launches().NoteWork(request.node().job());
        store::RankRow rank = own_rank(change.db()).value_or(store::RankRow());
        rank.request = request.request_id();
        store::SaveRank(change.db(), rank);
        response = store::Decode<v1::AcquireRunResponse>(change.db(), rank.lease);
        v1::Grant& grant = *response.mutable_grant() =
            GrantAccount(change.db(), request.node(), change.run().owner);
        GrantAccess(coordinator.directory(), change.db(), change.run(), rank.attempt,
                    response.command() ? change.spec() : v1::RunSpec(), grant);
        // The store may have moved since the rank was placed.
        SetLogOf(coordinator, response);
        *response.mutable_renew_every() =
            ToProto(RenewalInterval(coordinator, response.replicas()));
        return absl::OkStatus();
      });
  if (!status.ok() && !absl::IsNotFound(status)) return status;
  return response;
}

absl::Status EvictRuns(Coordinator& coordinator) {
  std::vector<std::pair<store::RunRow, std::string>> evicted;
  RETURN_IF_ERROR(coordinator.store().Read([&](store::Db& db) {
    if (!MayHaveToEvict(coordinator, db)) return absl::OkStatus();
    for (const policy::Plan::Eviction& eviction :
         policy::Place(ViewFleet(coordinator, db).fleet).evictions)
      evicted.emplace_back(store::RunByKey(db, eviction.run).value_or(store::RunRow()),
                           WhyEvicted(db, eviction));
    return absl::OkStatus();
  }));
  absl::Status result;
  for (const auto& eviction : evicted) {
    const v1::AttemptId attempt = DescribeLease(coordinator, eviction.first).attempt();
    const absl::Status status =
        coordinator.ChangeRun([&](store::Db& db) { return RunOfLiveAttempt(db, attempt); },
                              [&](RunChange& change) {
                                change.AskToYield(eviction.second);
                                return absl::OkStatus();
                              });
    if (!absl::IsAborted(status)) result.Update(status);
  }
  return result;
}

}  // namespace runctl::server
