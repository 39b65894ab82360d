#include "common/run/replay.h"

#include <cmath>

#include "absl/strings/match.h"

namespace runctl {

bool IsLossSeries(std::string_view name) {
  return absl::StrContainsIgnoreCase(name, "loss") && !name.starts_with("valid/") &&
         !name.starts_with("test/") && !name.starts_with("perf/");
}

bool SameNumber(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

std::string LikelyOmission(int64_t resume_step, int64_t step, bool next_is_equal) {
  // A step's loss comes before its update, so only the one after it shows the optimizer.
  if (step == resume_step + 1) {
    return "the first step after the checkpoint differs, so the script most likely does not "
           "restore a random generator, its place in the data, or all of its weights";
  }
  if (next_is_equal) {
    return "the first step after the checkpoint is the same, so the script most likely does not "
           "restore its optimizer, its schedule, or something else that an update uses";
  }
  return "the script most likely does not restore all its weights, its optimizer, its schedule, a "
         "random generator or its place in the data; a loss for every step would tell which";
}

}  // namespace runctl
