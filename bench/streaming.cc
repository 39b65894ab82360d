// Takes a queued run as a worker would, and trains it with the real loop, in which blocks of bare
// updates alternate with blocks of the loop's own. Prints each pair's CPU seconds on this thread.

#include <ctime>
#include <iostream>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status_macros.h"
#include "common/assignment.h"
#include "common/attempt_stream.h"
#include "common/connection.h"
#include "ml/data/data_files.h"
#include "runctl/v1/trainer_service.grpc.pb.h"
#include "worker/checkpoint_writer.h"
#include "worker/learner.h"
#include "worker/training_loop.h"

namespace runctl::bench {
namespace {

constexpr int kBlockSteps = 50;

double ThreadSeconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
}

class Alternating final : public worker::Learner {
 public:
  explicit Alternating(Learner& real) : real_(real) {}

  void Announce(int updates, int cuts) override { real_.Announce(updates, cuts); }
  Effort Update(int cuts) override {
    if (updates_++ % kBlockSteps == 0) SwitchBlocks();
    return real_.Update(cuts);
  }
  std::vector<Measurement> Collect() override {
    std::vector<Measurement> all = std::exchange(held_, {});
    for (Measurement& measured : real_.Collect()) all.push_back(std::move(measured));
    return all;
  }
  bool on_gpu() const override { return real_.on_gpu(); }
  uint32_t checksum() const override { return real_.checksum(); }
  Window CloseWindow() override { return real_.CloseWindow(); }
  void Save(ml::Checkpoint& checkpoint) const override { real_.Save(checkpoint); }
  int64_t step() const override { return real_.step(); }
  double EpochsAfter(int updates) const override { return real_.EpochsAfter(updates); }
  std::optional<int64_t> LastStep(const v1::TrainSpec& train) const override {
    return real_.LastStep(train);
  }

 private:
  void SwitchBlocks() {
    held_ = Collect();
    const double start = ThreadSeconds();
    for (int i = 0; i < kBlockSteps; ++i) real_.Update(0);
    if (streaming_since_ > 0)
      std::cout << start - streaming_since_ << ' ' << ThreadSeconds() - start << '\n';
    // What the bare updates measured is dropped, on neither clock.
    real_.Collect();
    streaming_since_ = ThreadSeconds();
  }

  Learner& real_;
  int64_t updates_ = 0;
  double streaming_since_ = 0;
  std::vector<Measurement> held_;
};

absl::Status Train() {
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Connection> connection, Connection::Create({}));
  v1::AcquireRunRequest request;
  request.mutable_node()->set_id("bench");
  request.mutable_node()->set_name("bench");
  request.mutable_node()->set_slots(1);
  request.set_request_id("bench");
  ABSL_ASSIGN_OR_RETURN(const v1::AcquireRunResponse lease,
                        connection->Call(&v1::TrainerService::Stub::AcquireRun, request));
  ABSL_ASSIGN_OR_RETURN(const v1::Assignment assignment,
                        FetchAssignment(*connection, lease.attempt()));
  AttemptStream stream(*connection, lease.attempt(), assignment);
  worker::CheckpointWriter writer(stream, assignment.checkpoints_dir(), lease.attempt().number());
  ml::DataFiles files(assignment.cache_dir(), assignment.pinned_dir(), assignment.fingerprint());
  ABSL_ASSIGN_OR_RETURN(const auto real, worker::Learner::Create(assignment, files, nullptr));
  Alternating learner(*real);
  ABSL_RETURN_IF_ERROR(worker::RunTrainingLoop(assignment, learner, stream, writer).status());
  return stream.Flush(absl::Minutes(1)) ? absl::OkStatus()
                                        : absl::DeadlineExceededError("the stats were not stored");
}

}  // namespace
}  // namespace runctl::bench

int main() {
  const absl::Status status = runctl::bench::Train();
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
