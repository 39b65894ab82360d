#include "ml/data/roles.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/text.h"
#include "common/unicode.h"
#include "ml/data/cells.h"

namespace runctl::ml {
namespace {

// An exact match wins over those in another letter case.
std::vector<size_t> ColumnsNamed(const Source& source, const std::string& name) {
  const std::string composed = Composed(name);
  const std::string folded = Folded(name);
  std::vector<size_t> exact;
  std::vector<size_t> similar;
  for (size_t i = 0; i < source.columns().size(); ++i) {
    if (source.columns()[i].name == composed) exact.push_back(i);
    if (Folded(source.columns()[i].name) == folded) similar.push_back(i);
  }
  return exact.empty() ? similar : exact;
}

absl::StatusOr<size_t> FindColumn(const Source& source, std::string_view key,
                                  const std::string& name) {
  const size_t width = source.columns().size();
  if (const std::optional<size_t> column = ColumnAt(name, width)) return *column;
  const std::vector<size_t> named = ColumnsNamed(source, name);
  if (named.size() == 1) return named[0];
  if (named.size() > 1) return BadData(source.Where(), "several columns are named ", Quote(name));
  if (ParsePosition(name))
    return BadData(source.Where(), key, " is ", name, ", but the file has ",
                   Count(static_cast<int64_t>(width), "column"));
  if (!source.has_names())
    return BadData(source.Where(), "the columns have no names, so ", key,
                   " must be a position (0 is first, -1 last), not ", Quote(name));
  std::vector<std::string> names;
  for (const Source::Column& column : source.columns()) names.push_back(column.name);
  return BadData(source.Where(), "no column is named ", Quote(name), "; did you mean ",
                 Quote(Nearest(name, names)), "?");
}

absl::StatusOr<size_t> FindLabel(const Source& source, const v1::DataSpec& spec) {
  if (spec.has_label()) return FindColumn(source, "data.label", spec.label());
  const auto usual = [](const Source::Column& column) { return IsLabelName(column.name); };
  if (std::ranges::count_if(source.columns(), usual) == 1)
    return std::ranges::find_if(source.columns(), usual) - source.columns().begin();
  return BadData(source.path(),
                 "set data.label to the column or array that holds the labels, or "
                 "data.train_labels to a file of them");
}

absl::Status FindInputs(const Source& source, const v1::DataSpec& spec, bool is_first,
                        Roles& roles) {
  const auto has_role = [&](size_t column) {
    return column == roles.label || column == roles.group;
  };
  for (const std::string& name : spec.features()) {
    ABSL_ASSIGN_OR_RETURN(const size_t column, FindColumn(source, "data.features", name));
    if (column == roles.label)
      return BadData(source.Where(column), "it is the label, so it cannot be in data.features");
    if (std::ranges::count(roles.inputs, column) > 0)
      return BadData(source.Where(column), "it is in data.features twice");
    roles.inputs.push_back(column);
  }
  for (size_t i = 0; i < source.columns().size() && spec.features().empty(); ++i) {
    if (source.columns()[i].input && !has_role(i)) roles.inputs.push_back(i);
  }
  for (const std::string& name : spec.ignore()) {
    const absl::StatusOr<size_t> column = FindColumn(source, "data.ignore", name);
    if (column.ok()) std::erase(roles.inputs, *column);
    if (!column.ok() && is_first) return column.status();
  }
  for (const std::string& name : spec.categorical()) {
    ABSL_ASSIGN_OR_RETURN(const size_t column, FindColumn(source, "data.categorical", name));
    if (std::ranges::count(roles.inputs, column) == 0)
      return BadData(source.Where(column), "it is in data.categorical, but is no input");
    roles.categorical.insert(column);
  }
  return roles.inputs.empty() ? BadData(source.Where(), "no column is left to be an input")
                              : absl::OkStatus();
}

}  // namespace

absl::StatusOr<Roles> FindRoles(const Source& source, const v1::DataSpec& spec, bool needs_label,
                                bool is_first) {
  Roles roles;
  if (needs_label) {
    ABSL_ASSIGN_OR_RETURN(roles.label, FindLabel(source, spec));
  }
  if (spec.has_group()) {
    ABSL_ASSIGN_OR_RETURN(roles.group, FindColumn(source, "data.group", spec.group()));
  }
  if (spec.has_text()) {
    ABSL_ASSIGN_OR_RETURN(roles.text, FindColumn(source, "data.text", spec.text()));
    if (roles.text == roles.label)
      return BadData(source.Where(), "data.text and data.label are the same column");
  } else {
    ABSL_RETURN_IF_ERROR(FindInputs(source, spec, is_first, roles));
  }
  return roles;
}

absl::Status AlignInputs(const Source& source, const std::string& first,
                         const std::vector<std::string>& names, std::vector<size_t>& inputs) {
  const auto name_of = [&](size_t column) -> const std::string& {
    return source.columns()[column].name;
  };
  const bool by_position = !source.has_names() || std::ranges::all_of(names, &std::string::empty);
  if (by_position) {
    if (inputs.size() == names.size()) return absl::OkStatus();
    return absl::InvalidArgumentError(
        absl::StrCat(source.path(), " has ", Count(std::ssize(inputs), "column"),
                     " of inputs, but ", first, " has ", names.size()));
  }
  // Letter case counts only as a tie-breaker.
  absl::flat_hash_map<std::string, std::vector<size_t>> unmatched;
  for (const size_t column : inputs) unmatched[Folded(name_of(column))].push_back(column);
  std::vector<size_t> aligned;
  for (const std::string& name : names) {
    std::vector<size_t>& candidates = unmatched[Folded(name)];
    if (candidates.empty())
      return absl::InvalidArgumentError(
          absl::StrCat(source.path(), " lacks the column ", Quote(name), " of ", first));
    auto match = std::ranges::find(candidates, name, name_of);
    if (match == candidates.end()) match = candidates.begin();
    aligned.push_back(*match);
    candidates.erase(match);
  }
  for (const size_t column : inputs) {
    if (unmatched[Folded(name_of(column))].empty()) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        source.path(), " has the column ", Quote(name_of(column)), ", which ", first, " lacks"));
  }
  inputs = std::move(aligned);
  return absl::OkStatus();
}

}  // namespace runctl::ml
