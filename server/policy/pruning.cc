#include "server/policy/pruning.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace runctl::policy {

bool IsRung(const v1::SweepSpec::Asha& asha, int64_t evaluation) {
  int64_t rung = asha.first();
  while (rung < evaluation) rung *= asha.factor();
  return rung == evaluation;
}

bool Survives(const v1::SweepSpec::Asha& asha, double cost, std::span<const double> others) {
  const int64_t places = (std::ssize(others) / asha.factor()) + 1;
  return std::isfinite(cost) &&
         std::ranges::count_if(others, [&](double other) { return other < cost; }) < places;
}

std::string FailureKind(std::string_view error) {
  // The last line of a crash's output names its cause. Ids, times and steps all have digits.
  std::vector<std::string_view> words = absl::StrSplit(error.substr(error.rfind('\n') + 1), ' ');
  std::erase_if(
      words, [](std::string_view word) { return std::ranges::any_of(word, absl::ascii_isdigit); });
  return absl::StrJoin(words, " ");
}

}  // namespace runctl::policy
