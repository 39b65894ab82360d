#ifndef RUNCTL_EVALUATOR_SCORER_H_
#define RUNCTL_EVALUATOR_SCORER_H_

#include "absl/status/status.h"

namespace runctl::evaluator {

// The built-in scorer: the whole life of an evaluator's child process. Its standard input is a
// socket, on which it reads framed Job messages and writes ScorerUpdate messages, the first as soon
// as it is ready. It keeps the data of recent runs loaded, and returns when the socket closes.
absl::Status RunScorer();

}  // namespace runctl::evaluator

#endif  // RUNCTL_EVALUATOR_SCORER_H_
