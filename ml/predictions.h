// A model's predictions, example by example. These may throw, as libtorch does.

#ifndef RUNCTL_ML_PREDICTIONS_H_
#define RUNCTL_ML_PREDICTIONS_H_

#include <cstdint>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "ml/data/dataset.h"
#include "ml/data/encoder.h"
#include "ml/network.h"
#include "ml/scoring.h"
#include "runctl/v1/evaluator_service.pb.h"

namespace runctl::ml {

// Writes the file `path` in the task's format, all at once or not at all. `data` was read with the
// task's `keep`.
absl::Status WritePredictions(Network& network, const Encoder& encoder, const Dataset& data,
                              std::span<const int64_t> rows, const v1::Task& task,
                              const ScoringOptions& options, const std::string& path);

// A line for each of `rows`, with its target and the prediction.
absl::StatusOr<std::string> DescribePredictions(Network& network, const Encoder& encoder,
                                                const Dataset& data, std::span<const int64_t> rows,
                                                const ScoringOptions& options);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_PREDICTIONS_H_
