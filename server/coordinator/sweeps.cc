#include "server/coordinator/sweeps.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/code/snapshot.h"
#include "common/spec/checker.h"
#include "common/spec/sweep.h"
#include "common/spec/validate.h"
#include "common/unicode.h"
#include "server/coordinator/changes.h"
#include "server/coordinator/run_change.h"
#include "server/coordinator/submissions.h"
#include "server/policy/pruning.h"
#include "server/store/db.h"
#include "server/store/members.h"
#include "server/store/runs.h"
#include "server/store/submissions.h"

namespace runctl::server {
namespace {

constexpr size_t kSuffixBytes = 16;

absl::StatusOr<std::vector<v1::RunSpec>> CheckedMembers(const v1::SubmitSweepRequest& request,
                                                        const v1::SweepSpec& sweep) {
  SpecChecker check;
  CheckSweep(check, sweep);
  check.Between("members", request.members_size(), 1, kMaxSweepRuns);
  std::vector<v1::RunSpec> specs;
  for (const v1::SubmitSweepRequest::Member& member : request.members()) {
    if (check.problem()) break;
    ABSL_ASSIGN_OR_RETURN(specs.emplace_back(),
                          CheckSubmitted(member.spec(), request.submission(), request.has_code()));
    CheckMembers(check, sweep, specs.front(), specs.back());
  }
  if (const auto problem = check.problem())
    return absl::InvalidArgumentError(absl::StrCat(problem->key, ": ", problem->message));
  ABSL_RETURN_IF_ERROR(CheckSnapshot(request.code()));
  return specs;
}

// Commands take either a run or an experiment, so it should be neither's name.
std::string FreeExperiment(store::Db& db, std::string_view wanted) {
  std::string name(wanted);
  for (int number = 2;
       store::RunByName(db, name) || !store::FindRuns(db, {.experiment = name, .limit = 1}).empty();
       ++number)
    name = absl::StrCat(Utf8Prefix(wanted, kMaxNameBytes - kSuffixBytes), "-", number);
  return name;
}

absl::Status InsertMembers(const Coordinator& coordinator, store::Db& db,
                           const v1::SubmitSweepRequest& request, std::vector<v1::RunSpec> specs,
                           int64_t sweep, const std::string& experiment) {
  const auto snapshot =
      request.has_code() ? std::optional(store::InsertSnapshot(db, request.code())) : std::nullopt;
  // They are numbered on from an earlier sweep of the experiment.
  int64_t number = store::CountMembers(db, experiment);
  const auto digits = static_cast<int>(absl::StrCat(number + std::ssize(specs)).size());
  for (int i = 0; i < request.members_size(); ++i) {
    specs[i].set_experiment(experiment);
    specs[i].set_name(absl::StrFormat(
        "%s.%0*d", Utf8Prefix(experiment, kMaxNameBytes - kSuffixBytes), digits, ++number));
    ABSL_ASSIGN_OR_RETURN(
        const store::RunRow run,
        InsertQueued(coordinator, db, specs[i], /*request_id=*/"", request.submission(), snapshot));
    v1::Run::Sweep view;
    *view.mutable_settings() = request.members(i).settings();
    store::InsertMember(db, run.key, sweep, view);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::SubmitSweepResponse> SubmitSweep(Coordinator& coordinator,
                                                    const v1::SubmitSweepRequest& request) {
  ABSL_RETURN_IF_ERROR(CheckRequestId(request.request_id()));
  v1::SweepSpec sweep = request.sweep();
  FillSweep(sweep);
  ABSL_ASSIGN_OR_RETURN(const std::vector<v1::RunSpec> specs, CheckedMembers(request, sweep));
  v1::SubmitSweepResponse response;
  ABSL_RETURN_IF_ERROR(coordinator.store().Write([&](store::Db& db) {
    if (const auto earlier = store::ExperimentOfSweepRequest(db, request.request_id())) {
      response.set_experiment(*earlier);
      return absl::OkStatus();
    }
    response.set_experiment(request.new_experiment() ? FreeExperiment(db, specs[0].experiment())
                                                     : specs[0].experiment());
    return InsertMembers(coordinator, db, request, specs,
                         store::InsertSweep(db, sweep, response.experiment(), request.request_id()),
                         response.experiment());
  }));
  coordinator.changes().Notify(Changes::kQueue);
  return response;
}

bool JudgeRungs(RunChange& change, const policy::Standing& standing) {
  const store::RunRow& run = change.run();
  if (standing.verdicts.empty() || standing.verdicts.back().step <= run.decided_step) return false;
  const std::optional<store::Membership> member = store::FindMembership(change.db(), run.key);
  if (!member || !member->spec.has_asha()) return false;
  const v1::SweepSpec::Asha& asha = member->spec.asha();
  for (const policy::Verdict& verdict : standing.verdicts) {
    const int64_t number = verdict.before.verdicts + 1;
    if (!policy::IsRung(asha, number) || !verdict.value || verdict.step <= run.decided_step)
      continue;
    const double cost = policy::Cost(*verdict.value, change.spec().evaluation());
    const double best =
        std::isfinite(cost) ? std::min(verdict.before.best_cost, cost) : verdict.before.best_cost;
    // At its end there is nothing left to save.
    const bool is_last = verdict.step == run.total_steps || verdict.step == run.ending_step ||
                         (standing.ending && standing.ending->step == verdict.step);
    const bool pruned = !is_last && !policy::Survives(asha, best,
                                                      store::CostsAtRung(change.db(), member->sweep,
                                                                         number, run.key));
    store::SaveRung(change.db(), run.key, verdict.step, number, best, pruned);
    if (pruned) return true;
  }
  return false;
}

}  // namespace runctl::server
