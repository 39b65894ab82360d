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
#include "ml/data/cache.h"
#include "ml/data/data_files.h"
#include "ml/data/dataset.h"
#include "ml/data/encoder.h"
#include "ml/network.h"
#include "ml/runtime.h"
#include "ml/scoring.h"
#include "ml/tensors.h"
#include "ml/user_code.h"

namespace runctl::evaluator {
namespace {

constexpr size_t kCachedDatasets = 8;
constexpr absl::Duration kProgressEvery = absl::Milliseconds(100);

class Scorer {
 public:
  v1::JobOutcome Evaluate(const v1::Job& job) {
    v1::JobOutcome outcome;
    const absl::Status status = ml::CatchExceptions([&]() -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(*outcome.mutable_scores(), Score(job));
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
  struct Loaded {
    ml::UserCode code;
    ml::Dataset data;
  };
  using Entry = std::pair<std::string, Loaded>;

  static absl::StatusOr<Loaded> Load(const v1::Job& job) {
    ml::DataFiles files(ml::Cache(job.cache_dir()), job.fingerprint());
    Loaded loaded;
    ABSL_ASSIGN_OR_RETURN(loaded.code, ml::LoadUserCode(job.spec(), files));
    ABSL_ASSIGN_OR_RETURN(loaded.data, ml::LoadDataset(job.spec(), files, loaded.code.reader));
    return loaded;
  }

  absl::StatusOr<v1::Scores> Score(const v1::Job& job) {
    const v1::RunSpec& spec = job.spec();
    ABSL_ASSIGN_OR_RETURN(const ml::Checkpoint checkpoint,
                          ml::ReadCheckpoint(job.checkpoint(), ml::Parts::kModel));
    ABSL_ASSIGN_OR_RETURN(const Loaded* loaded, Data(job));
    ml::ConfigureTorch(spec.train().threads());
    const v1::DataSchema& schema = checkpoint.manifest.data();
    ABSL_ASSIGN_OR_RETURN(const auto network, ml::Network::Create(spec, schema, loaded->code));
    ABSL_RETURN_IF_ERROR(ml::LoadState(checkpoint.model, network->State()));
    ABSL_ASSIGN_OR_RETURN(const ml::Encoder encoder,
                          ml::Encoder::Create(loaded->data.corpus, spec.data(), schema));
    ml::ScoringOptions options = ml::ScoringOptions::For(spec);
    options.on_batch = [&] {
      if (absl::Now() - last_update_ > kProgressEvery) Send({});
    };
    const ml::RowList& rows =
        job.split() == v1::SPLIT_TEST ? loaded->data.test : loaded->data.valid;
    return ml::Score(*network, loaded->code, encoder, rows.rows(), spec, options);
  }

  absl::StatusOr<const Loaded*> Data(const v1::Job& job) {
    const std::string key = ml::HashOf(job.spec()) + ml::HashOf(job.fingerprint());
    if (const auto cached = std::ranges::find(cache_, key, &Entry::first); cached != cache_.end()) {
      cache_.splice(cache_.begin(), cache_, cached);
      return &cached->second;
    }
    if (cache_.size() == kCachedDatasets) cache_.pop_back();
    v1::ScorerUpdate loading;
    loading.set_loading(true);
    auto loaded = std::async(std::launch::async, Load, job);
    do {
      Send(loading);
    } while (loaded.wait_for(absl::ToChronoMilliseconds(kProgressEvery)) !=
             std::future_status::ready);
    ABSL_ASSIGN_OR_RETURN(Loaded data, loaded.get());
    Send({});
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
