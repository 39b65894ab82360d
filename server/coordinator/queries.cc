#include "server/coordinator/queries.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/text.h"
#include "common/time.h"
#include "common/unicode.h"
#include "server/coordinator/run_view.h"
#include "server/coordinator/thinning.h"
#include "server/store/checkpoints.h"
#include "server/store/evaluations.h"
#include "server/store/events.h"
#include "server/store/series.h"

namespace runctl::server {
namespace {

constexpr int kPageSize = 1000;
constexpr size_t kPointsPerMessage = 30'000;

absl::Status SendPoints(std::string_view name, std::span<const store::Point> points,
                        Sink<v1::ReadMetricsResponse> sink) {
  if (points.empty()) return absl::OkStatus();
  v1::ReadMetricsResponse response;
  v1::Points& columns = *response.mutable_points();
  columns.set_name(name);
  for (const store::Point& point : points) {
    columns.add_steps(point.step);
    columns.add_times_ms(point.time_ms);
    columns.add_values(point.value);
  }
  return sink(response);
}

absl::Status SendSeries(Coordinator& coordinator, const store::SeriesKey& key,
                        const v1::ReadMetricsRequest& request, Sink<v1::ReadMetricsResponse> sink) {
  const bool all = !request.latest_only() && request.max_points() == 0;
  for (int64_t after = -1;;) {
    std::vector<store::Point> points;
    ABSL_RETURN_IF_ERROR(coordinator.store().Read([&](store::Db& db) {
      if (all) {
        points = store::PointsAfter(db, key, after, kPointsPerMessage);
      } else if (!request.latest_only()) {
        points =
            Thin(store::Outline(db, key, size_t{2} * request.max_points()), request.max_points());
      } else if (const auto last = store::LastPoint(db, key)) {
        points = {*last};
      }
      return absl::OkStatus();
    }));
    ABSL_RETURN_IF_ERROR(SendPoints(key.name, points, sink));
    if (!all || points.size() < kPointsPerMessage) return absl::OkStatus();
    after = points.back().step;
  }
}

// A page token is the last key if the newest come first, and otherwise the count so far.
absl::StatusOr<store::RunQuery> QueryFor(const v1::ListRunsRequest& request) {
  if (!v1::ListRunsRequest::Order_IsValid(request.order()) ||
      !std::ranges::all_of(request.states(), v1::RunState_IsValid) || request.skip() < 0) {
    return absl::InvalidArgumentError("the order or a state is not known, or skip is negative");
  }
  store::RunQuery query = {.order = static_cast<store::RunQuery::Order>(
                               std::max(request.order(), v1::ListRunsRequest::ORDER_NEWEST))};
  for (const int state : request.states()) query.states.push_back(static_cast<v1::RunState>(state));
  if (request.has_experiment()) query.experiment = request.experiment();
  if (request.has_tag()) query.tag = request.tag();
  if (request.page_token().empty()) {
    query.skip = request.skip();
  } else if (!absl::SimpleAtoi(request.page_token(), query.order == store::RunQuery::Order::kNewest
                                                         ? &query.before
                                                         : &query.skip)) {
    return absl::InvalidArgumentError("page_token is not from an earlier response");
  }
  return query;
}

}  // namespace

absl::StatusOr<v1::GetRunResponse> GetRun(Coordinator& coordinator,
                                          const v1::GetRunRequest& request) {
  v1::GetRunResponse response;
  ABSL_RETURN_IF_ERROR(
      coordinator.ReadRun(request.run(), [&](store::Db& db, const store::RunRow& run) {
        *response.mutable_run() = ViewRun(coordinator, db, run);
        const Revisions revisions = store::LoadRevisions(db, run.key);
        *response.mutable_spec() = LatestSpec(revisions);
        if (const v1::RunSpec& best = SpecOfBest(revisions, run); &best != &LatestSpec(revisions)) {
          *response.mutable_best_spec() = best;
          *response.mutable_best_spec()->mutable_params() = ParamsOf(db, run, best);
        }
        return absl::OkStatus();
      }));
  return response;
}

absl::StatusOr<v1::ListRunsResponse> ListRuns(Coordinator& coordinator,
                                              const v1::ListRunsRequest& request) {
  ABSL_ASSIGN_OR_RETURN(store::RunQuery query, QueryFor(request));
  const int limit = request.page_size() > 0 ? std::min(request.page_size(), kPageSize) : kPageSize;
  query.limit = limit + 1;
  v1::ListRunsResponse response;
  ABSL_RETURN_IF_ERROR(coordinator.store().Read([&](store::Db& db) {
    std::vector<store::RunRow> runs = store::FindRuns(db, query);
    if (std::ssize(runs) > limit) {
      runs.pop_back();
      response.set_next_page_token(absl::StrCat(
          query.order == store::RunQuery::Order::kNewest ? runs.back().key : query.skip + limit));
    }
    for (const store::RunRow& run : runs) *response.add_runs() = ViewRun(coordinator, db, run);
    return absl::OkStatus();
  }));
  return response;
}

absl::StatusOr<v1::ListCheckpointsResponse> ListCheckpoints(
    Coordinator& coordinator, const v1::ListCheckpointsRequest& request) {
  v1::ListCheckpointsResponse response;
  ABSL_RETURN_IF_ERROR(
      coordinator.ReadRun(request.run(), [&](store::Db& db, const store::RunRow& run) {
        for (const store::CheckpointRow& row : store::ListCheckpoints(db, run.key)) {
          v1::Checkpoint& checkpoint = *response.add_checkpoints();
          checkpoint.set_step(row.step);
          checkpoint.set_path(coordinator.artifacts().Locate(run.id, row).path());
          checkpoint.set_bytes(row.bytes);
          checkpoint.set_best(row.step == run.best_step);
          checkpoint.set_attempt(row.attempt);
          *checkpoint.mutable_created_at() = ToProto(row.created_at);
          const auto evaluation = store::FindEvaluation(db, run.key, v1::SPLIT_VALID, row.step);
          if (!evaluation || evaluation->state == store::JobState::kFailed) continue;
          checkpoint.set_pending(row.step > run.decided_step);
          if (!checkpoint.pending() && evaluation->state == store::JobState::kScored) {
            checkpoint.set_value(evaluation->value);
          }
        }
        return absl::OkStatus();
      }));
  return response;
}

absl::StatusOr<v1::ListEventsResponse> ListEvents(Coordinator& coordinator,
                                                  const v1::ListEventsRequest& request) {
  v1::ListEventsResponse response;
  ABSL_RETURN_IF_ERROR(
      coordinator.ReadRun(request.run(), [&](store::Db& db, const store::RunRow& run) {
        const std::vector<v1::Event> events =
            store::EventsAfter(db, run.key, request.after_id(), kPageSize);
        response.mutable_events()->Assign(events.begin(), events.end());
        return absl::OkStatus();
      }));
  return response;
}

absl::Status ReadMetrics(Coordinator& coordinator, const v1::ReadMetricsRequest& request,
                         Sink<v1::ReadMetricsResponse> sink) {
  if (request.max_points() != 0 &&
      (request.max_points() < kFewestThinned || request.max_points() > kMostThinned)) {
    return absl::InvalidArgumentError(
        absl::StrCat("max_points must be from ", kFewestThinned, " to ", kMostThinned));
  }
  store::RunRow run;
  std::vector<std::string> names;
  ABSL_RETURN_IF_ERROR(
      coordinator.ReadRun(request.run(), [&](store::Db& db, const store::RunRow& row) {
        run = row;
        names = store::ListSeries(db, row.key);
        return absl::OkStatus();
      }));
  for (const std::string& name : request.names()) {
    if (std::ranges::binary_search(names, name)) continue;
    return absl::NotFoundError(
        absl::StrCat(run.name, " has no series ", Quote(name),
                     names.empty() ? ", nor any other yet"
                                   : absl::StrCat("; the nearest is ", Nearest(name, names))));
  }
  if (!request.names().empty()) names.assign(request.names().begin(), request.names().end());
  for (const std::string& name : names) {
    ABSL_RETURN_IF_ERROR(SendSeries(coordinator, {.run = run.key, .name = name}, request, sink));
  }
  return absl::OkStatus();
}

}  // namespace runctl::server
