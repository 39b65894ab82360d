#ifndef RUNCTL_EVALUATOR_SCORING_H_
#define RUNCTL_EVALUATOR_SCORING_H_

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "ml/checkpoint/checkpoint.h"
#include "ml/data/examples.h"
#include "runctl/v1/evaluator_service.pb.h"

namespace runctl::evaluator {

// Scores every one of `examples` once with the checkpoint's model, and returns the metrics that
// `spec` asks for. Calls `on_batch` after each batch. May throw, as libtorch does.
absl::StatusOr<v1::Scores> Score(const v1::RunSpec& spec, const ml::Checkpoint& checkpoint,
                                 const ml::Examples& examples, absl::FunctionRef<void()> on_batch);

}  // namespace runctl::evaluator

#endif  // RUNCTL_EVALUATOR_SCORING_H_
