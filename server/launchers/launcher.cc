#include "server/launchers/launcher.h"

#include "absl/strings/str_join.h"
#include "common/base/log.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/base/unique_id.h"
#include "common/spec/interval.h"
#include "server/core/checks.h"
#include "server/launchers/kubernetes.h"
#include "server/launchers/slurm.h"
#include "server/store/runs.h"

namespace runctl::server {
namespace {

using Stage = policy::ClusterJob::Phase;

// How often the engine is asked: while a job is changing, while there is any, and otherwise.
constexpr absl::Duration kWhileChanging = absl::Seconds(3);
constexpr absl::Duration kWhileSteady = absl::Seconds(20);
constexpr absl::Duration kWhileEmpty = absl::Minutes(2);
// After so much more than `idle`, daemons take their server for gone.
constexpr absl::Duration kOrphanedAfter = absl::Minutes(15);

bool Evaluates(std::string_view job) { return ShapeOfJob(job).starts_with('e'); }

const char* StateWord(Stage stage, bool busy) {
  if (stage == Stage::kPending) return "pending";
  if (stage == Stage::kStarting) return "starting";
  if (stage == Stage::kEnding) return "ending";
  return busy ? "busy" : "idle";
}

template <typename Value>
Value EntryOf(const std::map<std::string, Value>& map, const std::string& key) {
  return map.contains(key) ? map.at(key) : Value();
}

std::string InBrackets(std::string_view reason) {
  return reason.empty() ? "" : absl::StrCat(" (", reason, ")");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Launcher>> Launcher::Open(Coordinator& coordinator,
                                                         const v1::Launcher& settings,
                                                         const std::string& token_file) {
  std::string prefix;
  RETURN_IF_ERROR(coordinator.store().Read([&](store::Db& db) {
    prefix = absl::StrCat("runctl-", store::LoadInstance(db).id.substr(0, 8), "-");
    return absl::OkStatus();
  }));
  ASSIGN_OR_RETURN(std::unique_ptr<Engine> engine,
                   settings.has_slurm() ? OpenSlurm(settings.slurm(), prefix, token_file)
                                        : OpenKubernetes(settings.kubernetes(), prefix));
  return std::make_unique<Launcher>(coordinator, settings, prefix, std::move(engine));
}

Launcher::Launcher(Coordinator& coordinator, v1::Launcher settings, std::string prefix,
                   std::unique_ptr<Engine> engine)
    : coordinator_(coordinator),
      settings_(std::move(settings)),
      prefix_(std::move(prefix)),
      engine_(std::move(engine)) {
  coordinator.launches().SetOffer({.engine = settings_.has_slurm() ? "Slurm" : "Kubernetes",
                                   .labels = {settings_.labels().begin(), settings_.labels().end()},
                                   .gpus = settings_.gpus(),
                                   .images = settings_.has_kubernetes()});
}

absl::Status Launcher::Pass() {
  ASSIGN_OR_RETURN(LaunchSurvey survey, SurveyForLaunches(coordinator_));
  policy::LaunchPlan plan = policy::PlanLaunches(Observe(survey));
  // Until then, a daemon that has room may only have yet to reconnect.
  const bool may_act = coordinator_.liveness().KnowsAllNodes();
  absl::Duration interval = jobs_.empty() ? kWhileEmpty : kWhileSteady;
  if (!listed_.ok() || std::ranges::any_of(jobs_, [](const Tracked& tracked) {
        return tracked.phase != Stage::kReady;
      }))
    interval = kWhileChanging;
  absl::Status acted;
  if ((may_act && plan.acts() && listed_.ok()) || coordinator_.Now() - listed_at_ >= interval) {
    listed_ = Refresh(survey);
    listed_at_ = coordinator_.Now();
    // The engine may have been slow to answer.
    ASSIGN_OR_RETURN(survey, SurveyForLaunches(coordinator_));
    plan = policy::PlanLaunches(Observe(survey));
    if (may_act && listed_.ok()) acted = Act(survey, plan);
    if (!acted.ok()) listed_ = acted;
    plan = policy::PlanLaunches(Observe(survey));
  }
  RETURN_IF_ERROR(Publish(survey, plan));
  return listed_;
}

absl::Status Launcher::Refresh(const LaunchSurvey& survey) {
  ASSIGN_OR_RETURN(const std::vector<EngineJob> listed, engine_->List());
  std::map<std::string, Tracked> known;
  for (Tracked& tracked : std::exchange(jobs_, {})) known[tracked.job.name] = std::move(tracked);
  absl::Status status;
  for (const EngineJob& job : listed) {
    const auto own = known.extract(job.name);
    Tracked tracked = own ? std::move(own.mapped()) : Tracked{.since = coordinator_.Now()};
    // What it did for an earlier server is not known.
    if (!own && job.phase != EngineJob::Phase::kPending) tracked.worked = true;
    tracked.job = job;
    if (job.phase == EngineJob::Phase::kEnded || job.phase == EngineJob::Phase::kCannotStart) {
      Settle(tracked, survey,
             (job.phase == EngineJob::Phase::kEnded ? "ended without doing any work"
                                                    : "cannot start") +
                 InBrackets(job.reason));
      status.Update(engine_->End(job));
    } else {
      jobs_.push_back(std::move(tracked));
    }
  }
  for (auto& [name, tracked] : known) Settle(tracked, survey, "is gone without doing any work");
  return status;
}

policy::Cluster Launcher::Observe(const LaunchSurvey& survey) {
  const absl::Time now = coordinator_.Now();
  policy::Cluster cluster = {.needs = survey.needs,
                             .max_worker_jobs = settings_.max_worker_jobs(),
                             .max_evaluator_jobs = settings_.max_evaluator_jobs(),
                             .idle = DurationOrInfinite(settings_.idle())};
  for (const auto& [shape, failures] : failures_) {
    cluster.doubted_shapes.insert(shape);
    if (now < failures.rests_until) cluster.resting_shapes.insert(shape);
  }
  const std::set<std::string> worked = coordinator_.launches().TakeWork();
  for (Tracked& tracked : jobs_) {
    const std::string& name = tracked.job.name;
    const std::string shape(ShapeOfJob(name));
    const LaunchSurvey::Crew crew = EntryOf(survey.crews, name);
    const bool busy = !crew.runs.empty();
    if (busy || worked.contains(name)) {
      tracked.since = now;
      tracked.worked = true;
      failures_.erase(shape);
    }
    if (std::exchange(tracked.unscored_at, crew.unscored_at) != crew.unscored_at ||
        !crew.unscored_at)
      tracked.blocked_since = now;
    tracked.slots = std::max(tracked.slots, crew.slots);
    const int replicas = EntryOf(survey.sizes, shape).replicas;
    Stage stage = crew.slots >= replicas ? Stage::kReady : Stage::kStarting;
    if (stage == Stage::kStarting && tracked.job.phase == EngineJob::Phase::kPending)
      stage = Stage::kPending;
    if (crew.leaving || crew.slots < tracked.slots || tracked.retired) stage = Stage::kLeaving;
    if (tracked.job.phase == EngineJob::Phase::kEnding || tracked.settled) stage = Stage::kEnding;
    if (std::exchange(tracked.phase, stage) != stage) tracked.since = now;
    cluster.jobs.push_back({.shape = shape,
                            .evaluates = Evaluates(name),
                            .phase = stage,
                            .busy = busy,
                            .idle_for = now - tracked.since,
                            .blocked_for = now - tracked.blocked_since});
  }
  return cluster;
}

absl::Status Launcher::Act(const LaunchSurvey& survey, const policy::LaunchPlan& plan) {
  for (const size_t job : plan.retire) jobs_[job].retired = true;
  for (const size_t job : plan.end) {
    Tracked& tracked = jobs_[job];
    Log("ending ", engine_->Title(tracked.job));
    RETURN_IF_ERROR(engine_->End(tracked.job));
    // One that never ran has only made way.
    tracked.worked = tracked.worked || tracked.phase == Stage::kPending;
    Settle(tracked, survey,
           tracked.slots == 0
               ? absl::StrCat("ran, but no daemon reached the server at ", settings_.server())
               : "ran, but its daemons lacked what the work needs, such as "
                 "runctl-trainer or the right model of GPU");
  }
  for (const size_t index : plan.start) {
    const policy::Need& need = survey.needs[index];
    // It may have failed within this pass.
    if (failures_.contains(need.shape) && coordinator_.Now() < failures_[need.shape].rests_until)
      continue;
    const JobOrder order = OrderFor(need, survey.sizes.at(need.shape));
    if (absl::StatusOr<std::string> id = engine_->Start(order); id.ok()) {
      jobs_.push_back(
          {.job = {.name = order.name, .id = *std::move(id)}, .since = coordinator_.Now()});
      Log("started ", engine_->Title(jobs_.back().job), " with ",
          Count(order.nodes, order.command[0]));
    } else {
      NoteFailure(need.shape, absl::StrCat("the last was refused: ", id.status().message()));
    }
  }
  return absl::OkStatus();
}

JobOrder Launcher::OrderFor(const policy::Need& need, const JobSize& size) const {
  const int nodes = ((size.replicas - 1) / settings_.replicas_per_node()) + 1;
  const int slots = ((size.replicas - 1) / nodes) + 1;
  JobOrder order = {
      .name = absl::StrCat(prefix_, need.shape, "-", UniqueId(4)),
      .nodes = nodes,
      .gpus = slots * size.gpus,
      .resources = {.cpus = slots * size.resources.cpus, .memory = slots * size.resources.memory},
      .image = size.image};
  const absl::Duration patience = DurationOrInfinite(settings_.idle()) + kOrphanedAfter;
  order.command = {need.evaluates ? "runctl-evaluator" : "runctl-worker",
                   "--server=" + settings_.server(), "--job=" + order.name,
                   absl::StrCat("--slots=", slots),
                   absl::StrCat("--exit-when-idle=", absl::ToInt64Seconds(patience), "s")};
  if (order.gpus == 0) order.command.emplace_back("--gpus=none");
  if (order.resources.cpus > 0)
    order.command.push_back(absl::StrCat("--cpus=", order.resources.cpus));
  if (order.resources.memory > 0)
    order.command.push_back(
        absl::StrCat("--memory=", ((order.resources.memory - 1) >> 10) + 1, "KiB"));
  if (!settings_.labels().empty())
    order.command.push_back("--labels=" + absl::StrJoin(settings_.labels(), ","));
  return order;
}

void Launcher::Settle(Tracked& tracked, const LaunchSurvey& survey, std::string_view what) {
  const std::string shape(ShapeOfJob(tracked.job.name));
  if (!std::exchange(tracked.settled, true) && !tracked.worked && survey.sizes.contains(shape))
    NoteFailure(shape, absl::StrCat(engine_->Title(tracked.job), " ", what));
}

void Launcher::NoteFailure(const std::string& shape, const std::string& cause) {
  Failures& failures = failures_[shape];
  LogWarning("a job has failed: ", cause);
  failures.cause = ClipText(cause);
  // Jobs that were started together fail together.
  if (coordinator_.Now() >= failures.rests_until)
    failures.rests_until = coordinator_.Now() + policy::RestAfter(++failures.count);
}

std::string Launcher::NoteFor(const policy::Need& need, size_t index,
                              const policy::LaunchPlan& plan) const {
  const std::string job = absl::StrCat("a ", coordinator_.launches().offer().engine, " job");
  const auto failures = failures_.find(need.shape);
  const std::string past = failures == failures_.end() ? "" : "; " + failures->second.cause;
  if (!listed_.ok()) return absl::StrCat(job, ": ", listed_.message());
  if (plan.awaited.contains(index)) {
    const Tracked& tracked = jobs_[plan.awaited.at(index)];
    if (tracked.phase == Stage::kReady)
      return absl::StrCat("the daemons of ", engine_->Title(tracked.job), " to take it", past);
    return absl::StrCat(engine_->Title(tracked.job), ", which is ", StateWord(tracked.phase, false),
                        InBrackets(tracked.job.reason), past);
  }
  if (plan.behind_evaluator.contains(index)) return "the job of its evaluator to start";
  if (plan.at_ceiling.contains(index)) {
    return absl::StrCat("its turn for ", job, " (launcher.max_",
                        need.evaluates ? "evaluator" : "worker", "_jobs)");
  }
  if (failures == failures_.end() || failures->second.rests_until <= coordinator_.Now())
    return absl::StrCat(job, " to be started", past);
  const absl::Duration left = failures->second.rests_until - coordinator_.Now();
  return absl::StrCat(job, ", in ", ShortDuration(absl::Ceil(left, absl::Seconds(1))), past);
}

absl::Status Launcher::Publish(const LaunchSurvey& survey, const policy::LaunchPlan& plan) {
  Launches::View view = {.error = std::string(listed_.message())};
  std::vector<std::vector<int64_t>> runs(jobs_.size());
  for (size_t i = 0; i < survey.needs.size(); ++i) {
    const policy::Need& need = survey.needs[i];
    (need.evaluates ? view.for_evaluator : view.for_workers)[need.run] = NoteFor(need, i, plan);
    // The needs of evaluators come first.
    if (plan.behind_evaluator.contains(i) && listed_.ok())
      absl::StrAppend(&view.for_workers[need.run], ": ", view.for_evaluator[need.run]);
    if (plan.awaited.contains(i)) runs[plan.awaited.at(i)] = {need.run};
  }
  RETURN_IF_ERROR(coordinator_.store().Read([&](store::Db& db) {
    for (size_t i = 0; i < jobs_.size(); ++i) {
      const Tracked& tracked = jobs_[i];
      const auto crew = survey.crews.find(tracked.job.name);
      const bool busy = crew != survey.crews.end() && !crew->second.runs.empty();
      v1::LaunchedJob& job = view.jobs.emplace_back();
      job.set_name(tracked.job.name);
      job.set_title(engine_->Title(tracked.job));
      job.set_role(Evaluates(job.name()) ? "evaluator" : "worker");
      job.set_state(StateWord(tracked.phase, busy));
      if (tracked.phase == Stage::kPending) job.set_reason(tracked.job.reason);
      if (tracked.phase >= Stage::kLeaving) view.closed.insert(job.name());
      for (const int64_t run : busy ? crew->second.runs : runs[i]) {
        job.add_runs(store::RunByKey(db, run).value_or(store::RunRow()).name);
        if (!Evaluates(job.name())) view.titles[run] = job.title();
      }
    }
    return absl::OkStatus();
  }));
  coordinator_.launches().Publish(std::move(view));
  return absl::OkStatus();
}

}  // namespace runctl::server
