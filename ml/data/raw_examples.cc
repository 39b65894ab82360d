#include "ml/data/raw_examples.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/text.h"
#include "common/unicode.h"

namespace runctl::ml {
namespace {

// For each of `first`'s columns, its position in `other`. Letter case counts only as a tie-breaker.
absl::StatusOr<std::vector<size_t>> MatchColumns(const RawExamples& first,
                                                 const RawExamples& other) {
  absl::flat_hash_map<std::string, std::vector<size_t>> unmatched;
  for (size_t i = 0; i < other.columns.size(); ++i) {
    unmatched[Folded(other.columns[i])].push_back(i);
  }
  std::vector<size_t> positions;
  for (const std::string& name : first.columns) {
    std::vector<size_t>& candidates = unmatched[Folded(name)];
    if (candidates.empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat(other.path, " lacks the column ", Quote(name), " of ", first.path));
    }
    auto match =
        std::ranges::find_if(candidates, [&](size_t i) { return other.columns[i] == name; });
    if (match == candidates.end()) match = candidates.begin();
    positions.push_back(*match);
    candidates.erase(match);
  }
  for (const std::string& name : other.columns) {
    if (unmatched[Folded(name)].empty()) continue;
    return absl::InvalidArgumentError(absl::StrCat(other.path, " has the column ", Quote(name),
                                                   ", which ", first.path, " lacks"));
  }
  return positions;
}

}  // namespace

int64_t RawExamples::width() const {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

RawExamples::Label& RawExamples::AddLabel(const std::string& text) {
  const auto [entry, added] = label_index.try_emplace(text, labels.size());
  if (added) labels.push_back({.text = text});
  label_of.push_back(entry->second);
  ++labels[entry->second].count;
  return labels[entry->second];
}

absl::Status RawExamples::AlignWith(const RawExamples& first) {
  if (!columns.empty() && !first.columns.empty() && columns != first.columns) {
    ABSL_ASSIGN_OR_RETURN(const std::vector<size_t> positions, MatchColumns(first, *this));
    std::vector<double> reordered;
    reordered.reserve(numbers.size());
    for (size_t row = 0; row < numbers.size(); row += positions.size()) {
      for (const size_t position : positions) reordered.push_back(numbers[row + position]);
    }
    numbers = std::move(reordered);
    columns = first.columns;
  }
  if (shape != first.shape) {
    return absl::InvalidArgumentError(absl::StrCat(path, " has ", absl::StrJoin(shape, "x"),
                                                   " inputs per example, but ", first.path, " has ",
                                                   absl::StrJoin(first.shape, "x")));
  }
  if (bytes.empty() != first.bytes.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("only one of ", path, " and ", first.path, " holds bytes"));
  }
  return absl::OkStatus();
}

void RawExamples::Append(const RawExamples& more) {
  bytes.insert(bytes.end(), more.bytes.begin(), more.bytes.end());
  numbers.insert(numbers.end(), more.numbers.begin(), more.numbers.end());
  for (const int index : more.label_of) {
    Label& label = AddLabel(more.labels[index].text);
    if (label.count == 1) label.origin = more.labels[index].origin;
  }
}

}  // namespace runctl::ml
