#ifndef RUNCTL_WORKER_LEARNER_H_
#define RUNCTL_WORKER_LEARNER_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "ml/checkpoint/checkpoint.h"
#include "ml/data/data_order.h"
#include "ml/data/dataset.h"
#include "runctl/v1/spec.pb.h"

namespace runctl::ml {
class Model;
class Optimizer;
}  // namespace runctl::ml

namespace runctl::worker {

// A model, its optimizer and its place in the data: all the state that training has. What an update
// does depends only on that state and the spec. Methods may throw, as libtorch does.
class Learner {
 public:
  struct Measurement {
    double loss = 0;
    // Before clipping.
    double grad_norm = 0;
  };

  // At step 0. InvalidArgument if the model does not fit the data.
  static absl::StatusOr<std::unique_ptr<Learner>> Create(const v1::RunSpec& spec, ml::Dataset data);
  ~Learner();

  // Makes one update, with the batch size and clipping of `spec`.
  Measurement Update(const v1::RunSpec& spec, double learning_rate);

  ml::Checkpoint Save() const;
  absl::Status Restore(const ml::Checkpoint& checkpoint);

  int64_t step() const { return step_; }
  double epochs() const;
  int64_t parameter_count() const;

  // The step at which the limits in steps and epochs will end training, if `train` has either.
  std::optional<int64_t> LastStep(const v1::TrainSpec& train) const;

 private:
  Learner(const v1::RunSpec& spec, ml::Dataset data, std::unique_ptr<ml::Model> model);

  v1::Manifest description_;
  ml::Examples examples_;
  ml::DataOrder order_;
  std::unique_ptr<ml::Model> model_;
  std::unique_ptr<ml::Optimizer> optimizer_;
  int64_t step_ = 0;
  int64_t examples_seen_ = 0;
};

}  // namespace runctl::worker

#endif  // RUNCTL_WORKER_LEARNER_H_
