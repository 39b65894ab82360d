#include "server/policy/verdicts.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

namespace runctl::policy {
namespace {

// Counts consecutive results that do not improve.
class Patience {
 public:
  // Returns whether it improves.
  bool See(double cost, double min_delta) {
    const bool improved = std::isfinite(cost) && cost + min_delta < reference_;
    if (improved) reference_ = cost;
    misses_ = improved ? 0 : misses_ + 1;
    return improved;
  }
  int misses() const { return misses_; }
  void Restart() { misses_ = 0; }

 private:
  // The cost of the last result that improved.
  double reference_ = INFINITY;
  int misses_ = 0;
};

std::optional<v1::StopReason> ReasonToStop(const Result& result, const v1::RunSpec& spec,
                                           int misses) {
  if (ReachesTarget(result.value, spec)) return v1::STOP_REASON_TARGET;
  if (spec.early_stopping().has_patience() && misses >= spec.early_stopping().patience())
    return v1::STOP_REASON_EARLY_STOP;
  return result.pruned ? std::optional(v1::STOP_REASON_PRUNED) : std::nullopt;
}

}  // namespace

double Cost(double value, const v1::EvaluationSpec& spec) {
  return spec.mode() == v1::EvaluationSpec::MODE_MAX ? -value : value;
}

bool ReachesTarget(double value, const v1::RunSpec& spec) {
  return spec.early_stopping().has_target() && std::isfinite(value) &&
         Cost(value, spec.evaluation()) <= Cost(spec.early_stopping().target(), spec.evaluation());
}

Standing Fold(std::span<const Result> results, const Revisions& revisions) {
  Standing standing;
  Patience stopping;
  Patience plateau;
  std::optional<double> reference;
  for (const Result& result : results) {
    if (result.kind == Result::Kind::kPending) {
      standing.waiting_for = result.step;
      break;
    }
    if (result.kind == Result::Kind::kFailed) {
      standing.ending = Ending{.step = result.step, .error = result.error};
      break;
    }
    if (result.kind == Result::Kind::kSkipped) {
      standing.verdicts.push_back(
          {.step = result.step, .reference = reference, .misses = stopping.misses()});
      continue;
    }
    const v1::RunSpec& spec = SpecAt(revisions, result.step);
    const double cost = Cost(result.value, spec.evaluation());
    const v1::EarlyStoppingSpec& rule = spec.early_stopping();
    const bool improved = stopping.See(cost, rule.min_delta());
    if (result.step < rule.min_steps()) stopping.Restart();
    standing.verdicts.push_back({.step = result.step,
                                 .value = result.value,
                                 .reference = reference,
                                 .improved = improved,
                                 .misses = stopping.misses()});
    if (improved) reference = result.value;
    plateau.See(cost, spec.plateau().min_delta());
    if (spec.has_plateau() && plateau.misses() >= spec.plateau().patience()) {
      standing.verdicts.back().cut_after = std::ssize(standing.verdicts) + spec.plateau().delay();
      plateau.Restart();
    }
    if (const auto reason = ReasonToStop(result, spec, stopping.misses())) {
      standing.ending = Ending{.step = result.step, .reason = *reason};
      break;
    }
  }
  return standing;
}

std::optional<Ending> DecideEnding(const Standing& standing,
                                   const std::optional<Ending>& proposed) {
  if (!proposed) return standing.ending;
  if (standing.ending && standing.ending->step <= proposed->step) return standing.ending;
  if (standing.waiting_for && *standing.waiting_for <= proposed->step) return std::nullopt;
  return proposed;
}

std::vector<Verdict> Rank(std::span<const Verdict> verdicts, const v1::EvaluationSpec& spec) {
  std::vector<Verdict> ranked;
  std::ranges::copy_if(verdicts, std::back_inserter(ranked), [](const Verdict& verdict) {
    return std::isfinite(verdict.value.value_or(NAN));
  });
  const bool later = spec.prefer() == v1::EvaluationSpec::PREFER_LATER;
  std::ranges::sort(ranked, {}, [&](const Verdict& verdict) {
    return std::pair(Cost(verdict.value.value_or(NAN), spec), later ? -verdict.step : verdict.step);
  });
  return ranked;
}

}  // namespace runctl::policy
