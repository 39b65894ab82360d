#ifndef RUNCTL_ML_METRICS_CLASSIFICATION_H_
#define RUNCTL_ML_METRICS_CLASSIFICATION_H_

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace runctl::ml {

// Gathers what the classification metrics need, one example at a time. They mean what they mean in
// scikit-learn.
class ClassificationMetrics {
 public:
  explicit ClassificationMetrics(int classes) : classes_(classes) {}

  // The prediction is the first class with the highest logit.
  void Add(std::span<const float> logits, int64_t label);

  int64_t examples() const { return examples_; }

  // Every metric of kBuiltinMetrics, by name. Needs at least one example.
  std::map<std::string, double> Compute() const;

 private:
  struct Counts {
    int64_t targets = 0;
    int64_t predictions = 0;
    int64_t hits = 0;
  };

  std::vector<Counts> classes_;
  int64_t examples_ = 0;
  double loss_sum_ = 0;
};

}  // namespace runctl::ml

#endif  // RUNCTL_ML_METRICS_CLASSIFICATION_H_
