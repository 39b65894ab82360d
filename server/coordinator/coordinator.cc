#include "server/coordinator/coordinator.h"

#include <fcntl.h>

#include <set>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/run_state.h"
#include "common/spec/validate.h"
#include "common/unicode.h"
#include "server/coordinator/notices.h"
#include "server/coordinator/restore.h"
#include "server/coordinator/run_change.h"
#include "server/coordinator/settle.h"
#include "server/store/exports.h"
#include "server/store/instance.h"
#include "server/store/notices.h"

namespace runctl::server {
namespace {

std::string ReservePath(const Coordinator::Options& options) {
  return options.database + "-reserve";
}

absl::StatusOr<Artifacts> ClaimArtifacts(store::Store& store, const Coordinator::Options& options) {
  store::Instance instance;
  ABSL_RETURN_IF_ERROR(store.Read([&](store::Db& db) {
    instance = store::LoadInstance(db);
    return absl::OkStatus();
  }));
  // The default is stored as nothing, so that a home directory can move.
  std::string chosen = options.artifacts.empty() ? instance.artifacts : options.artifacts;
  if (chosen == options.default_artifacts) chosen.clear();
  const bool unchanged = chosen == instance.artifacts;
  ABSL_ASSIGN_OR_RETURN(Artifacts artifacts,
                        Artifacts::Claim(chosen.empty() ? options.default_artifacts : chosen,
                                         instance.id, /*must_exist=*/unchanged && !chosen.empty()));
  if (unchanged) return artifacts;
  ABSL_RETURN_IF_ERROR(store.Write([&](store::Db& db) {
    store::RememberArtifacts(db, chosen);
    return absl::OkStatus();
  }));
  return artifacts;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Coordinator>> Coordinator::Open(const Options& options) {
  Reserve(ReservePath(options))
      .Release();  // Starting up takes a little space, even on a full disk.
  // Specs may hold secrets. SQLite gives its other files the mode of this one.
  if (!Exists(options.database)) OpenFile(options.database, O_WRONLY | O_CREAT, 0600).IgnoreError();
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<store::Store> store,
                        store::Store::Open(options.database, options.probes.on_commit));
  ABSL_ASSIGN_OR_RETURN(Artifacts artifacts, ClaimArtifacts(*store, options));
  ABSL_RETURN_IF_ERROR(store->Write([&](store::Db& db) {
    std::set<std::string> webhooks;
    for (const auto& [webhook, events] : options.subscriptions) webhooks.insert(webhook);
    store::DeleteNoticesExceptFor(db, webhooks);
    return absl::OkStatus();
  }));
  std::unique_ptr<Coordinator> coordinator(
      new Coordinator(options, std::move(store), std::move(artifacts)));
  ABSL_RETURN_IF_ERROR(Reconcile(*coordinator));
  return coordinator;
}

Coordinator::Coordinator(const Options& options, std::unique_ptr<store::Store> store,
                         Artifacts artifacts)
    : store_(std::move(store)),
      artifacts_(std::move(artifacts)),
      lease_(options.lease),
      subscriptions_(options.subscriptions),
      probes_(options.probes),
      clock_(*options.clock),
      reserve_(ReservePath(options)),
      liveness_(options.lease) {}

std::vector<absl::Status> Coordinator::ChangeRuns(
    size_t count, absl::FunctionRef<absl::StatusOr<store::RunRow>(size_t, store::Db&)> find,
    absl::FunctionRef<absl::Status(size_t, RunChange&)> edit) {
  std::vector<std::set<std::string>> topics(count);
  std::vector<absl::Status> results =
      store_->WriteEach(count, [&](size_t i, store::Db& db) -> absl::Status {
        ABSL_ASSIGN_OR_RETURN(const store::RunRow before, find(i, db));
        RunChange change(db, Now(), before);
        ABSL_RETURN_IF_ERROR(edit(i, change));
        if (change.unsettled()) {
          Settle(change);
          AddNotices(*this, before, change);
          if (change.run().attempt > 0) store::ScheduleExport(db, before.key);
        }
        store::UpdateRun(db, change.run());
        topics[i] = change.topics();
        return absl::OkStatus();
      });
  for (size_t i = 0; i < count; ++i) {
    if (!results[i].ok()) continue;
    for (const std::string& topic : topics[i]) changes_.Notify(topic);
  }
  return results;
}

absl::Status Coordinator::ChangeRun(FindRun find, Edit edit) {
  return ChangeRuns(
             1, [&](size_t, store::Db& db) { return find(db); },
             [&](size_t, RunChange& change) { return edit(change); })
      .front();
}

absl::Status Coordinator::ChangeRun(std::string_view reference, Edit edit) {
  return ChangeRun([&](store::Db& db) { return store::ResolveRun(db, reference); }, edit);
}

absl::Status Coordinator::ReadRun(std::string_view reference, Look look) {
  return store_->Read([&](store::Db& db) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const store::RunRow run, store::ResolveRun(db, reference));
    return look(db, run);
  });
}

std::string ClipText(std::string_view text) {
  constexpr size_t kMaxBytes = 4000;
  if (text.empty()) return "no cause was given";
  return std::string(Utf8Prefix(Printable(Utf8Prefix(text, kMaxBytes)), kMaxBytes));
}

absl::Status CheckCaller(const v1::Node& node, std::string_view request_id) {
  constexpr size_t kMaxBytes = 300;
  if (node.ByteSizeLong() > 20 * kMaxBytes)
    return absl::InvalidArgumentError("the node's description is too long");
  for (const std::string_view text : {std::string_view(node.id()), {node.name()}, request_id}) {
    if (text.empty() || text.size() > kMaxBytes || PrintableLine(text) != text) {
      return absl::InvalidArgumentError(absl::StrCat(
          "node.id, node.name and request_id must each be 1 to ", kMaxBytes, " printable bytes"));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckRequestId(const std::string& request_id) {
  if (request_id.size() <= kMaxNameBytes) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("request_id is longer than ", kMaxNameBytes, " bytes"));
}

absl::Status WrongState(const store::RunRow& run, std::string_view rule) {
  return absl::FailedPreconditionError(
      absl::StrCat(run.name, " ", StatePhrase(run.state), "; ", rule));
}

}  // namespace runctl::server
