#ifndef RUNCTL_EVALUATOR_PRINTED_SCORES_H_
#define RUNCTL_EVALUATOR_PRINTED_SCORES_H_

#include <optional>
#include <string_view>

#include "runctl/v1/checkpoint.pb.h"

namespace runctl::evaluator {

// The numbers in the last JSON object that starts a line of `output`. It may span lines, and hold
// NaN and Infinity as Python writes them. A nested object's keys become "outer/inner", and values
// that are no numbers are left out.
std::optional<v1::Scores> FindScores(std::string_view output);

}  // namespace runctl::evaluator

#endif  // RUNCTL_EVALUATOR_PRINTED_SCORES_H_
