#include "common/spec/placement.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/spec/kind.h"
#include "common/text.h"

namespace runctl {
namespace {

constexpr int kMaxRequiredLabels = 32;

void CheckRequires(SpecChecker& check, std::string_view key,
                   const google::protobuf::RepeatedPtrField<std::string>& labels) {
  check.Require(labels.size() <= kMaxRequiredLabels, key,
                absl::StrCat("takes at most ", kMaxRequiredLabels, " labels"));
  for (const std::string& label : labels)
    check.Require(
        IsLabel(label), key,
        absl::StrCat(Quote(label), " is not a label: 1 to 64 letters, digits and _-.=/:"));
}

}  // namespace

void FillPlacement(v1::RunSpec& spec) {
  if (KindOf(spec) == RunKind::kBuiltin && !spec.train().has_device())
    spec.mutable_train()->set_device(v1::DEVICE_AUTO);
  if (HasEvaluator(spec) && !spec.evaluation().has_device())
    spec.mutable_evaluation()->set_device(v1::DEVICE_AUTO);
}

void CheckPlacement(SpecChecker& check, const v1::RunSpec& spec) {
  const v1::TrainSpec& train = spec.train();
  const RunKind kind = KindOf(spec);
  if (kind == RunKind::kAttached || kind == RunKind::kWatched) {
    check.Require(!spec.has_priority() || HasEvaluator(spec), "priority",
                  "has no effect, because no worker trains this run");
  }
  if (kind == RunKind::kBuiltin) {
    check.IsKnown("train.device", train.device());
    check.Require(train.replicas() <= train.batch_size() || train.batch_size() < 1,
                  "train.replicas", "must not be more than train.batch_size, which they share");
  }
  if (train.has_replicas()) check.Between("train.replicas", train.replicas(), 1, kMaxReplicas);
  check.Between("train.gpus", train.gpus(), 0, 64);
  check.Between("priority", spec.priority(), -kMaxSpecCount, kMaxSpecCount);
  CheckRequires(check, "train.requires", train.requires_());
  CheckRequires(check, "evaluation.requires", spec.evaluation().requires_());
  if (spec.evaluation().has_device())
    check.IsKnown("evaluation.device", spec.evaluation().device());
  if (ValidatesInLine(spec)) {
    check.Require(spec.evaluation().requires_().empty(), "evaluation.requires",
                  "needs evaluation.command");
    check.Require(!spec.evaluation().has_device(), "evaluation.device", "needs evaluation.command");
  }
}

bool IsLabel(std::string_view text) {
  return !text.empty() && text.size() <= 64 && std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("_-.=/:", c);
  });
}

}  // namespace runctl
