#include "tests/server/simulation/world.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "server/coordinator/reports.h"
#include "server/coordinator/training.h"

namespace runctl::test {

// In memory where possible, because thousands of seeds would mostly wait for fsync.
World::World(uint64_t seed) : dice(seed), server(access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "") {}

void World::DeliverOne() {
  if (in_flight_.empty()) return;
  const auto position = in_flight_.begin() + (Fault(50) ? dice.Below(in_flight_.size()) : 0);
  const Call call = *position;
  in_flight_.erase(position);
  if (Fault(10)) Post(call);
  if (Fault(10)) return;
  call(/*answered=*/!Fault(10));
}

void SimulatedWorker::Act() {
  if (attempt_ && attempt_->directive.command() == v1::TrainResponse::COMMAND_EXIT) {
    PostExit();
    attempt_.reset();
  } else if (attempt_ && attempt_->rank > 0) {
    Follow(attempt_);
  } else if (attempt_) {
    for (int i = world_.dice.Below(4); i > 0 && !attempt_->over; --i) Train(*attempt_);
    Transmit(attempt_);
  } else {
    world_.Post([this, request_id = request_id_, node = node_](bool answered) {
      const v1::AcquireRunResponse response = world_.server.AcquireRun(request_id, node);
      if (response.has_attempt()) world_.touched.insert(response.attempt().run_id());
      if (answered && request_id == request_id_ && response.has_attempt())
        Begin(response.attempt(), response.rank());
    });
  }
}

void SimulatedWorker::Die() {
  if (attempt_ && world_.dice.Percent(60)) {
    PostExit();
  } else {
    node_ = absl::StrCat(world_.dice.Below(1 << 30));
  }
  attempt_.reset();
  request_id_ = UniqueId();
}

void SimulatedWorker::PostExit() {
  world_.Post([this, id = attempt_->id, rank = attempt_->rank](bool) {
    world_.touched.insert(id.run_id());
    world_.server.ReportExit(id, /*preempted=*/false, rank);
  });
}

void SimulatedWorker::Follow(const std::shared_ptr<Attempt>& attempt) {
  world_.Post([this, attempt](bool answered) {
    const absl::Status status =
        world_.server.RenewAttempt(attempt->id, attempt->rank, attempt->node);
    if (answered && absl::IsAborted(status))
      attempt->directive.set_command(v1::TrainResponse::COMMAND_EXIT);
  });
}

void SimulatedWorker::Begin(const v1::AttemptId& id, int rank) {
  // A repeated call gets its lease even if the attempt is over, which the next call then says.
  const v1::Assignment assignment = world_.server.Assignment(id).value_or(v1::Assignment());
  const v1::CheckpointRef& checkpoint = assignment.resume_from();
  request_id_ = UniqueId();
  attempt_ = std::make_shared<Attempt>(Attempt{
      .id = id,
      .rank = rank,
      .node = node_,
      .step = checkpoint.step(),
      .saved_step = checkpoint.step(),
      .evaluation_points = {assignment.pending_steps().begin(), assignment.pending_steps().end()}});
  if (world_.corrupt_paths.contains(checkpoint.path())) {
    attempt_->reports.emplace_back().mutable_end()->set_corrupt_checkpoint("bad checksum");
    attempt_->over = true;
  }
}

void SimulatedWorker::Train(Attempt& attempt) {
  const Script& script = world_.scripts.at(attempt.id.run_id());
  const auto undecided = std::ranges::count_if(attempt.evaluation_points, [&](int64_t step) {
    return step > attempt.directive.decided_step();
  });
  if (attempt.step == script.max_steps) {
    Save(attempt, /*evaluate=*/false);
    attempt.reports.push_back(FinishedReport(attempt.step));
  } else if (attempt.directive.command() == v1::TrainResponse::COMMAND_PAUSE || world_.Fault(1)) {
    Save(attempt, /*evaluate=*/false);
    attempt.reports.emplace_back().mutable_end()->set_yielded(true);
  } else if (undecided <= script.max_lag) {
    ++attempt.step;
    attempt.reports.push_back(StatsReport({{attempt.step, script.TrainLoss(attempt.step)}}));
    const bool evaluate = attempt.step % script.evaluate_every == 0;
    if (attempt.step == script.diverges_at) {
      attempt.reports.emplace_back().mutable_end()->set_diverged(true);
    } else if (evaluate || attempt.step % script.save_every == 0) {
      Save(attempt, evaluate);
    }
  }
  attempt.over = !attempt.reports.empty() && attempt.reports.back().has_end();
}

void SimulatedWorker::Save(Attempt& attempt, bool evaluate) {
  if (std::exchange(attempt.saved_step, attempt.step) == attempt.step) return;
  world_.server.WriteCheckpoint(attempt.id, attempt.step);
  attempt.reports.push_back(SavedReport(attempt.step, evaluate));
  if (evaluate) attempt.evaluation_points.push_back(attempt.step);
}

void SimulatedWorker::Transmit(const std::shared_ptr<Attempt>& attempt) {
  const auto deliver = [this, attempt](int64_t sequence, bool answered) {
    server::Coordinator& coordinator = world_.server.coordinator();
    world_.server.RenewAttempt(attempt->id, 0, attempt->node).IgnoreError();
    if (sequence <= std::ssize(attempt->reports)) {
      v1::Report report = attempt->reports[sequence - 1];
      report.set_sequence(sequence);
      world_.touched.insert(attempt->id.run_id());
      const absl::Status status = Deliver(coordinator, attempt->id, report);
      if (!absl::IsAborted(status) && !absl::IsFailedPrecondition(status)) Must(status);
    }
    const v1::TrainResponse directive = DirectiveFor(coordinator, attempt->id);
    if (directive.command() != v1::TrainResponse::COMMAND_EXIT) {
      EXPECT_GE(directive.acknowledged(), attempt->directive.acknowledged())
          << "an acknowledged report is lost";
      EXPECT_LE(directive.acknowledged(), std::ssize(attempt->reports))
          << "another trainer's report is stored";
    }
    if (answered) attempt->directive = directive;
  };
  const int64_t first = attempt->directive.acknowledged() + 1;
  const int64_t last = std::clamp<int64_t>(std::ssize(attempt->reports), first, first + 2);
  for (int64_t sequence = first; sequence <= last; ++sequence) {
    world_.Post([=](bool answered) { deliver(sequence, answered); });
  }
}

void SimulatedEvaluator::Act() {
  if (!job_) {
    world_.Post([this, request_id = request_id_](bool answered) {
      const v1::AcquireJobResponse response = world_.server.AcquireJob(request_id);
      if (!response.has_job()) return;
      world_.touched.insert(response.job().run_id());
      EXPECT_TRUE(Exists(response.job().checkpoint().path())) << "a job's checkpoint is deleted";
      if (!answered || request_id != request_id_) return;
      job_ = std::make_shared<v1::Job>(response.job());
      request_id_ = UniqueId();
    });
  } else if (world_.Fault(50)) {
    world_.Post([this, job = job_](bool) { world_.server.RenewJob(job->id()).IgnoreError(); });
  } else {
    world_.Post([this, job = job_, outcome = Evaluate(*job_)](bool answered) {
      world_.touched.insert(job->run_id());
      const absl::Status status = world_.server.ReportJob(job->id(), outcome);
      if (!absl::IsAborted(status)) Must(status);
      if (answered && job == job_) job_.reset();
    });
  }
}

void SimulatedEvaluator::Die() {
  job_.reset();
  request_id_ = UniqueId();
}

v1::JobOutcome SimulatedEvaluator::Evaluate(const v1::Job& job) {
  const v1::CheckpointRef& checkpoint = job.checkpoint();
  if (!Exists(checkpoint.path()) || world_.corrupt_paths.contains(checkpoint.path()))
    return Corrupt();
  if (world_.Fault(5) && world_.evaluation_errors_left-- > 0) return Failure("out of memory");
  if (job.split() == v1::SPLIT_TEST) return Loss(static_cast<double>(checkpoint.step()));
  return Loss(world_.scripts.at(job.run_id()).valid_loss[checkpoint.step()]);
}

}  // namespace runctl::test
