#include "evaluator/scorer.h"

#include <unistd.h>

#include <algorithm>
#include <future>
#include <list>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/framing.h"
#include "common/unicode.h"
#include "evaluator/scoring.h"
#include "ml/data/dataset.h"
#include "ml/runtime.h"

namespace runctl::evaluator {
namespace {

constexpr size_t kCachedDatasets = 8;
constexpr absl::Duration kProgressEvery = absl::Milliseconds(100);

class Scorer {
 public:
  v1::JobOutcome Evaluate(const v1::Job& job) {
    v1::JobOutcome outcome;
    const absl::Status status = ml::CatchExceptions([&]() -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(const ml::Checkpoint checkpoint,
                            ml::ReadCheckpoint(job.checkpoint(), ml::Parts::kModel));
      ABSL_ASSIGN_OR_RETURN(const ml::Dataset* data, Data(job));
      const ml::Examples& examples = job.split() == v1::SPLIT_TEST ? data->test : data->valid;
      ABSL_ASSIGN_OR_RETURN(*outcome.mutable_scores(), Score(job.spec(), checkpoint, examples, [&] {
        if (absl::Now() - last_update_ > kProgressEvery) Send({});
      }));
      return absl::OkStatus();
    });
    if (absl::IsDataLoss(status)) {
      outcome.set_corrupt_checkpoint(Printable(status.message()));
    } else if (!status.ok()) {
      outcome.set_error(Printable(status.message()));
    }
    return outcome;
  }

  void Send(const v1::ScorerUpdate& update) {
    // If the evaluator is gone, the next read says so.
    WriteFrame(STDIN_FILENO, update.SerializeAsString()).IgnoreError();
    last_update_ = absl::Now();
  }

 private:
  using Entry = std::pair<std::string, ml::Dataset>;

  absl::StatusOr<const ml::Dataset*> Data(const v1::Job& job) {
    const v1::RunSpec& spec = job.spec();
    const std::string key = absl::StrCat(spec.seed(), " ", spec.data().SerializeAsString(), " ",
                                         job.fingerprint().SerializeAsString());
    if (const auto cached = std::ranges::find(cache_, key, &Entry::first); cached != cache_.end()) {
      cache_.splice(cache_.begin(), cache_, cached);
      return &cached->second;
    }
    if (cache_.size() == kCachedDatasets) cache_.pop_back();
    v1::ScorerUpdate loading;
    loading.set_loading(true);
    auto loaded = std::async(std::launch::async, ml::LoadDataset, spec.data(), spec.seed(),
                             job.fingerprint());
    do {
      Send(loading);
    } while (loaded.wait_for(absl::ToChronoMilliseconds(kProgressEvery)) !=
             std::future_status::ready);
    ABSL_ASSIGN_OR_RETURN(ml::Dataset data, loaded.get());
    Send({});
    data.train = {};
    return &cache_.emplace_front(key, std::move(data)).second;
  }

  // The most recently used first.
  std::list<Entry> cache_;
  absl::Time last_update_;
};

}  // namespace

absl::Status RunScorer() {
  Scorer scorer;
  scorer.Send({});
  while (true) {
    const absl::StatusOr<std::string> frame = ReadFrame(STDIN_FILENO);
    if (absl::IsOutOfRange(frame.status())) return absl::OkStatus();
    ABSL_RETURN_IF_ERROR(frame.status());
    v1::Job job;
    if (!job.ParseFromString(*frame)) return absl::DataLossError("the job is malformed");
    v1::ScorerUpdate update;
    *update.mutable_outcome() = scorer.Evaluate(job);
    scorer.Send(update);
  }
}

}  // namespace runctl::evaluator
