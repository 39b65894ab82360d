#ifndef RUNCTL_ML_SCORING_H_
#define RUNCTL_ML_SCORING_H_

#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "ml/data/encoder.h"
#include "ml/network.h"
#include "ml/user_code.h"
#include "runctl/v1/checkpoint.pb.h"

namespace runctl::ml {

struct ScoringOptions {
  static ScoringOptions For(const v1::RunSpec& spec, bool costly = true);

  std::set<std::string> metrics;
  // The last bits of a logit depend on it, as on the thread count.
  int64_t batch_size = 0;
  // How many examples a user's loss sees at once.
  int64_t megabatch = 0;
  // Whether the scores get some of the model's images.
  bool pictures = false;
  // Called after each batch.
  std::function<void()> on_batch = [] {};
};

// Scores each of `rows` once.
// InvalidArgument if a metric does not exist. May throw, as libtorch does.
absl::StatusOr<v1::Scores> Score(Network& network, const UserCode& code, const Encoder& encoder,
                                 std::span<const int64_t> rows, const v1::RunSpec& spec,
                                 const ScoringOptions& options);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_SCORING_H_
