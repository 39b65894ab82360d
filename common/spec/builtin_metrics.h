#ifndef RUNCTL_COMMON_SPEC_BUILTIN_METRICS_H_
#define RUNCTL_COMMON_SPEC_BUILTIN_METRICS_H_

#include <algorithm>
#include <array>
#include <string_view>

namespace runctl {

// A metric that a spec may name. ml/metrics computes each of them.
struct BuiltinMetric {
  std::string_view name;
  bool higher_is_better;
};

inline constexpr std::array<BuiltinMetric, 3> kBuiltinMetrics = {{
    {.name = "loss", .higher_is_better = false},
    {.name = "accuracy", .higher_is_better = true},
    {.name = "macro_f1", .higher_is_better = true},
}};

// Null if there is no such metric.
inline const BuiltinMetric* FindBuiltinMetric(std::string_view name) {
  const auto* metric = std::ranges::find(kBuiltinMetrics, name, &BuiltinMetric::name);
  return metric == kBuiltinMetrics.end() ? nullptr : metric;
}

}  // namespace runctl

#endif  // RUNCTL_COMMON_SPEC_BUILTIN_METRICS_H_
