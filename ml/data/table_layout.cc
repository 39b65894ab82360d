#include "ml/data/table_layout.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/text.h"
#include "common/unicode.h"
#include "ml/data/numbers.h"

namespace runctl::ml {
namespace {

template <typename... Parts>
absl::Status Problem(const CsvRow& row, const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(row.line, ": ", parts...));
}

bool IsNumber(const std::string& cell) { return ParseNumber(cell).has_value(); }

// A title or a comment above the table: it starts with text, and fills little of the width.
bool IsTitle(const CsvRow& row, size_t width) {
  if (row.cells[0].starts_with('#') && row.cells.size() != width) return true;
  const auto filled =
      std::ranges::count_if(row.cells, [](const auto& cell) { return !cell.empty(); });
  return !IsNumber(row.cells[0]) && row.cells.size() < width &&
         std::cmp_less_equal(2 * filled, width);
}

// An exact match wins over those in another letter case.
std::vector<size_t> ColumnsNamed(const CsvRow& row, const std::string& name) {
  std::vector<size_t> exact;
  std::vector<size_t> similar;
  for (size_t i = 0; i < row.cells.size(); ++i) {
    if (row.cells[i] == name) exact.push_back(i);
    if (Folded(row.cells[i]) == Folded(name)) similar.push_back(i);
  }
  return exact.empty() ? similar : exact;
}

absl::StatusOr<bool> LooksLikeHeader(const CsvRow& row, size_t label) {
  size_t numbers = 0;
  size_t positions = 0;
  std::optional<std::string> word;
  for (size_t i = 0; i < row.cells.size(); ++i) {
    if (row.cells[i] == absl::StrCat(i)) ++positions;
    if (i == label || row.cells[i].empty()) continue;
    if (IsNumber(row.cells[i])) {
      ++numbers;
    } else if (!word) {
      word = row.cells[i];
    }
  }
  if (word && numbers > 0) {
    return AmbiguousHeader(row.line, absl::StrCat("it has numbers, but also ", Quote(*word)));
  }
  if (positions == row.cells.size() && positions > 3) {
    return AmbiguousHeader(row.line, "it counts up from 0, like default column names");
  }
  return word.has_value();
}

TableLayout MakeLayout(const CsvRow& first, bool is_header, size_t width, size_t label) {
  TableLayout layout = {
      .first_line = first.line + (is_header ? 1 : 0), .width = width, .label = label};
  if (is_header) layout.header = first.cells;
  for (size_t i = 0; i < width; ++i) {
    const bool margin = is_header && layout.inputs.empty() && first.cells[i].empty();
    if (i != label && !margin) layout.inputs.push_back(i);
  }
  return layout;
}

absl::StatusOr<TableLayout> ByPosition(const CsvRow& first, size_t width, int64_t position,
                                       const v1::DataSpec& spec) {
  const auto columns = static_cast<int64_t>(width);
  if (position < -columns || position >= columns) {
    return Problem(first, "data.label is ", position, ", but the table has ", width, " columns");
  }
  const size_t label = position < 0 ? columns + position : position;
  bool is_header = spec.header();
  if (!spec.has_header()) {
    ABSL_ASSIGN_OR_RETURN(is_header, LooksLikeHeader(first, label));
  }
  if (is_header && first.cells.size() != width) {
    return Problem(first, "the header has ", Count(std::ssize(first.cells), "column"),
                   ", but most rows have ", width);
  }
  return MakeLayout(first, is_header, width, label);
}

absl::StatusOr<TableLayout> ByName(const std::vector<CsvRow>& rows, const CsvRow& first,
                                   size_t width, const v1::DataSpec& spec) {
  if (spec.has_header() && !spec.header()) {
    return Problem(first, "with data.header false, data.label must be a position, such as -1");
  }
  for (const CsvRow& row : rows) {
    if (row.line < first.line) continue;
    const std::vector<size_t> named = ColumnsNamed(row, spec.label());
    if (named.size() > 1) return Problem(row, "several columns are named ", Quote(spec.label()));
    if (named.size() == 1) return MakeLayout(row, /*is_header=*/true, row.cells.size(), named[0]);
    // Skipping this row would drop data.
    if (row.cells.size() == width && std::ranges::any_of(row.cells, IsNumber)) break;
  }
  if (std::ranges::any_of(first.cells, IsNumber)) {
    return Problem(first, "there is no header with the column ", Quote(spec.label()),
                   "; without one, set data.label to a position (0 is first, -1 last)");
  }
  return Problem(first, "no column is named ", Quote(spec.label()), "; did you mean ",
                 Quote(Nearest(spec.label(), first.cells)), "?");
}

}  // namespace

absl::StatusOr<TableLayout> FindLayout(const std::vector<CsvRow>& rows, const v1::DataSpec& spec) {
  const size_t width = CommonWidth(rows);
  if (width < 2) {
    return Problem(rows[0], "found one column only; separate the columns with commas, semicolons, ",
                   "tabs or bars");
  }
  const CsvRow& first =
      *std::ranges::find_if_not(rows, [&](const CsvRow& row) { return IsTitle(row, width); });
  int64_t position = 0;
  ABSL_ASSIGN_OR_RETURN(TableLayout layout, absl::SimpleAtoi(spec.label(), &position)
                                                ? ByPosition(first, width, position, spec)
                                                : ByName(rows, first, width, spec));
  if (layout.inputs.empty()) return Problem(first, "the table has no column besides the label");
  return layout;
}

absl::Status AmbiguousHeader(int64_t line, std::string_view why) {
  return absl::InvalidArgumentError(
      absl::StrCat(line, ": this row could be a header or data: ", why,
                   ". Mend it, or set data.header to true or false."));
}

}  // namespace runctl::ml
