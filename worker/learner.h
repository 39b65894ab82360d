#ifndef RUNCTL_WORKER_LEARNER_H_
#define RUNCTL_WORKER_LEARNER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/spec/revisions.h"
#include "ml/checkpoint/checkpoint.h"
#include "ml/data/dataset.h"

namespace runctl::worker {

// A model, its optimizer and its place in the data: all the state that training has. What an update
// does depends only on that state and the spec. Methods may throw, as libtorch does. It is an
// interface so that its users need not compile libtorch's headers.
class Learner {
 public:
  struct Measurement {
    double loss = 0;
    // Of the parameters that have none of their own.
    double learning_rate = 0;
    // Before clipping.
    double grad_norm = 0;
  };

  // At step 0. InvalidArgument if the model does not fit the data or the optimizer's groups.
  static absl::StatusOr<std::unique_ptr<Learner>> Create(const Revisions& revisions,
                                                         ml::Dataset data);

  virtual ~Learner() = default;

  // Makes one update, by the revision that holds. `cuts` is how often the plateau has cut the rate.
  virtual Measurement Update(int cuts) = 0;

  virtual ml::Checkpoint Save() const = 0;
  virtual absl::Status Restore(const ml::Checkpoint& checkpoint) = 0;

  virtual int64_t step() const = 0;
  virtual double epochs() const = 0;
  // The step at which the limits in steps and epochs will end training, if `train` has either.
  virtual std::optional<int64_t> LastStep(const v1::TrainSpec& train) const = 0;
  // A table of the parameters.
  virtual std::string Summary() const = 0;
};

}  // namespace runctl::worker

#endif  // RUNCTL_WORKER_LEARNER_H_
