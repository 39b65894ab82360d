#include "ml/data/table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/text.h"
#include "common/unicode.h"
#include "ml/data/csv.h"
#include "ml/data/numbers.h"
#include "ml/data/table_layout.h"

namespace runctl::ml {
namespace {

// How tools write a missing value.
constexpr auto kMissing =
    std::to_array<std::string_view>({"", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "NULL", "null"});
// These could be classes, but not beside classes that are all numbers.
constexpr auto kPlaceholders =
    std::to_array<std::string_view>({"None", "none", "na", "?", "-", "."});

// Errors in here start with "LINE: ".
class TableParser {
 public:
  TableParser(const std::string& path, TableLayout layout) : layout_(std::move(layout)) {
    examples_.path = path;
    examples_.shape = {std::ssize(layout_.inputs)};
    if (layout_.header.empty()) return;
    for (const size_t column : layout_.inputs) examples_.columns.push_back(layout_.header[column]);
  }

  absl::Status Add(CsvRow& row) {
    if (row.line < layout_.first_line) return absl::OkStatus();
    // One cell short is a row whose last value is empty.
    if (row.cells.size() > layout_.width || row.cells.size() + 1 < layout_.width) {
      return absl::InvalidArgumentError(absl::StrCat(row.line, ": expected ", layout_.width,
                                                     " columns, but found ", row.cells.size()));
    }
    row.cells.resize(layout_.width);
    for (const size_t column : layout_.inputs) {
      const std::string& cell = row.cells[column];
      const std::optional<double> value = ParseNumber(cell);
      if (!value || std::abs(*value) > std::numeric_limits<float>::max()) {
        return Problem(row, column,
                       cell.empty() ? "the value is missing"
                                    : absl::StrCat("expected a finite number, not ", Quote(cell)));
      }
      decimals_.Note(cell, row.line);
      examples_.numbers.push_back(*value);
    }
    return AddLabel(row);
  }

  absl::StatusOr<RawExamples> Finish(char delimiter, bool header_was_guessed) && {
    if (examples_.size() == 0) {
      return absl::InvalidArgumentError(
          absl::StrCat(layout_.first_line, ": the table has no rows"));
    }
    ABSL_RETURN_IF_ERROR(decimals_.Verdict(delimiter));
    // A header whose inputs have numbers for names shows only by the name of its label.
    const RawExamples::Label& first = examples_.labels[0];
    const bool classes_repeat = examples_.size() > 4 * std::ssize(examples_.labels);
    if (header_was_guessed && layout_.header.empty() && first.count == 1 && classes_repeat &&
        !ParseNumber(first.text)) {
      return AmbiguousHeader(layout_.first_line,
                             absl::StrCat("no other row has the label ", Quote(first.text)));
    }
    const bool stray_words =
        word_labels_ == 1 || (word_labels_ > 0 && word_labels_ == placeholder_labels_);
    if (stray_words && word_labels_ < examples_.size() && classes_repeat) return first_word_label_;
    return std::move(examples_);
  }

 private:
  absl::Status Problem(const CsvRow& row, size_t column, std::string_view cause) const {
    const std::string name =
        layout_.header.empty() ? "" : absl::StrCat(" (", Quote(layout_.header[column]), ")");
    return absl::InvalidArgumentError(
        absl::StrCat(row.line, ": column ", column + 1, name, ": ", cause));
  }

  absl::Status AddLabel(const CsvRow& row) {
    std::string text = row.cells[layout_.label];
    if (std::ranges::count(kMissing, text) > 0) {
      return Problem(row, layout_.label, "the label is missing");
    }
    if (PrintableLine(text) != text) {
      return Problem(row, layout_.label,
                     absl::StrCat("the label ", Quote(text), " holds a control character"));
    }
    // 1, 1.0 and 1e0 are one class. Longer numbers than a double holds stay as they are.
    const std::optional<double> number = ParseNumber(text);
    if (number && std::abs(*number) < 1e15) {
      text = absl::StrFormat("%.15g", *number + 0.0);
    } else if (!number) {
      if (std::ranges::count(kPlaceholders, text) > 0) ++placeholder_labels_;
      if (++word_labels_ == 1) {
        first_word_label_ =
            Problem(row, layout_.label,
                    absl::StrCat("the other labels are numbers, but this one is ", Quote(text)));
      }
    }
    RawExamples::Label& label = examples_.AddLabel(text);
    if (label.count == 1) label.origin = absl::StrCat(examples_.path, ":", row.line);
    return absl::OkStatus();
  }

  const TableLayout layout_;
  RawExamples examples_;
  DecimalCheck decimals_;
  int64_t word_labels_ = 0;
  int64_t placeholder_labels_ = 0;
  absl::Status first_word_label_;
};

absl::StatusOr<RawExamples> Parse(const std::string& path, const std::string& text,
                                  const v1::DataSpec& spec) {
  CsvReader reader(text);
  CsvRow row;
  const std::vector<CsvRow> first_rows = reader.Peek();
  if (first_rows.empty()) {
    ABSL_RETURN_IF_ERROR(reader.Next(row).status());
    return absl::InvalidArgumentError("1: the file is empty");
  }
  ABSL_ASSIGN_OR_RETURN(TableLayout layout, FindLayout(first_rows, spec));
  TableParser parser(path, std::move(layout));
  while (true) {
    ABSL_ASSIGN_OR_RETURN(const bool found, reader.Next(row));
    if (!found) return std::move(parser).Finish(reader.delimiter(), !spec.has_header());
    ABSL_RETURN_IF_ERROR(parser.Add(row));
  }
}

}  // namespace

absl::StatusOr<RawExamples> ReadTable(const std::string& path, std::string contents,
                                      const v1::DataSpec& spec) {
  if (contents.starts_with("PK\x03\x04")) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, " is a zip archive or a workbook; save the table as CSV"));
  }
  const absl::StatusOr<std::string> text = DecodeText(std::move(contents));
  if (!text.ok()) {
    return absl::InvalidArgumentError(absl::StrCat(path, ": ", text.status().message()));
  }
  absl::StatusOr<RawExamples> examples = Parse(path, *text, spec);
  if (examples.ok()) return examples;
  return absl::InvalidArgumentError(absl::StrCat(path, ":", examples.status().message()));
}

}  // namespace runctl::ml
