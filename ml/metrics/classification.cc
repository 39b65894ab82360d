#include "ml/metrics/classification.h"

#include <algorithm>
#include <cmath>

namespace runctl::ml {

void ClassificationMetrics::Add(std::span<const float> logits, int64_t label) {
  const auto highest = std::ranges::max_element(logits);
  const double shift = *highest;
  double total = 0;
  for (const double logit : logits) total += std::exp(logit - shift);
  loss_sum_ += std::log(total) - (logits[label] - shift);

  const int64_t prediction = highest - logits.begin();
  ++examples_;
  ++classes_[label].targets;
  ++classes_[prediction].predictions;
  if (prediction == label) ++classes_[label].hits;
}

std::map<std::string, double> ClassificationMetrics::Compute() const {
  double hits = 0;
  double f1_sum = 0;
  int present = 0;  // The macro average is over the classes that occur.
  for (const Counts& counts : classes_) {
    const int64_t occurrences = counts.targets + counts.predictions;
    if (occurrences == 0) continue;
    ++present;
    hits += static_cast<double>(counts.hits);
    f1_sum += 2 * static_cast<double>(counts.hits) / static_cast<double>(occurrences);
  }
  const auto examples = static_cast<double>(examples_);
  return {{"loss", loss_sum_ / examples},
          {"accuracy", hits / examples},
          {"macro_f1", f1_sum / present}};
}

}  // namespace runctl::ml
