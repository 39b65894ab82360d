#include "server/coordinator/scheduler.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "common/time.h"
#include "server/coordinator/changes.h"
#include "server/coordinator/fleet.h"
#include "server/coordinator/liveness.h"
#include "server/coordinator/run_change.h"
#include "server/coordinator/training.h"
#include "server/policy/placement.h"
#include "server/store/db.h"
#include "server/store/ranks.h"
#include "server/store/runs.h"

namespace runctl::server {
namespace {

void SeatRanks(const Coordinator& coordinator, FleetView view, std::span<const policy::Seat> seats,
               RunChange& change) {
  std::vector<store::RankRow> ranks;
  std::map<size_t, v1::AcquireRunResponse> by_machine;
  std::vector<std::string> names;
  for (const policy::Seat& seat : seats) {
    const v1::Node& node = view.nodes[seat.machine];
    v1::AcquireRunResponse& shared = by_machine[seat.machine];
    if (shared.local_replicas() == 0) {
      shared.set_worker_rank(static_cast<int>(names.size()));
      names.push_back(node.name());
    }
    shared.set_local_replicas(shared.local_replicas() + 1);
    const auto gpus =
        std::span(view.free_gpus[seat.machine]).subspan(shared.gpus_size(), seat.gpus);
    shared.mutable_gpus()->Add(gpus.begin(), gpus.end());
    ranks.push_back({.run = change.run().key,
                     .rank = static_cast<int>(ranks.size()),
                     .node_id = node.id(),
                     .node_name = node.name(),
                     .gpus = absl::StrJoin(gpus, ",")});
  }
  change.BeginAttempt(names, /*request_id=*/"", /*foreground=*/false);
  const int replicas = change.spec().train().replicas();
  for (store::RankRow& rank : ranks) {
    v1::AcquireRunResponse& shared = by_machine[seats[rank.rank].machine];
    v1::AcquireRunResponse lease = DescribeLease(coordinator, change.run(), rank.rank);
    lease.MergeFrom(shared);
    shared.set_local_rank(shared.local_rank() + 1);
    // A command for several replicas needs its variables even when it is alone.
    if (replicas > 1 || lease.command()) lease.set_replicas(replicas);
    rank.attempt = change.run().attempt;
    rank.lease = {lease.SerializeAsString()};
    store::SaveRank(change.db(), rank);
  }
  if (ranks.size() > 1) change.Wake(Changes::kQueue);
}

std::string WhyEvicted(store::Db& db, const policy::Plan::Eviction& eviction) {
  if (!eviction.for_run) return "its worker is draining";
  return absl::StrCat("it makes way for ",
                      store::RunByKey(db, *eviction.for_run).value_or(store::RunRow()).name,
                      ", which has a higher priority");
}

}  // namespace

absl::StatusOr<v1::AcquireRunResponse> AcquireRun(Coordinator& coordinator,
                                                  const v1::AcquireRunRequest& request) {
  ABSL_RETURN_IF_ERROR(CheckCaller(request.node(), request.request_id()));
  coordinator.liveness().SeeNode(Role::kWorker, request.node());
  const auto own_rank = [&](store::Db& db) {
    return store::RankFor(db, request.node().id(), request.request_id());
  };
  FleetView view;
  std::vector<policy::Seat> seats;
  const auto find = [&](store::Db& db) -> std::optional<store::RunRow> {
    if (const auto rank = own_rank(db)) return store::RunByKey(db, rank->run);
    view = ViewFleet(coordinator, db, &request.node());
    for (const policy::Plan::Placement& placement : policy::Place(view.fleet).placements) {
      if (std::ranges::none_of(placement.seats, [&](const policy::Seat& seat) {
            return view.nodes[seat.machine].id() == request.node().id();
          }))
        continue;
      seats = placement.seats;
      return store::RunByKey(db, placement.run);
    }
    return std::nullopt;
  };
  // Most polls find nothing, and should not hold up the writer for that.
  bool ready = false;
  ABSL_RETURN_IF_ERROR(coordinator.store().Read([&](store::Db& db) {
    ready = find(db).has_value();
    return absl::OkStatus();
  }));
  v1::AcquireRunResponse response;
  if (!ready) return response;
  seats.clear();
  absl::Status status = coordinator.ChangeRun(
      [&](store::Db& db) -> absl::StatusOr<store::RunRow> {
        if (auto run = find(db)) return *std::move(run);
        return absl::NotFoundError("another call took the run");
      },
      [&](RunChange& change) {
        if (!seats.empty()) SeatRanks(coordinator, view, seats, change);
        store::RankRow rank = own_rank(change.db()).value_or(store::RankRow());
        rank.request = request.request_id();
        store::SaveRank(change.db(), rank);
        response = store::Decode<v1::AcquireRunResponse>(change.db(), rank.lease);
        *response.mutable_renew_every() =
            ToProto(RenewalInterval(coordinator, response.replicas()));
        return absl::OkStatus();
      });
  if (!status.ok() && !absl::IsNotFound(status)) return status;
  return response;
}

absl::Status EvictRuns(Coordinator& coordinator) {
  std::vector<std::pair<store::RunRow, std::string>> evicted;
  ABSL_RETURN_IF_ERROR(coordinator.store().Read([&](store::Db& db) {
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
