#include "ml/data/csv.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/unicode.h"

namespace runctl::ml {
namespace {

constexpr size_t kPeekedRows = 100;
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

std::string_view Trim(std::string_view text) {
  do {
    text = absl::StripAsciiWhitespace(text);
  } while (absl::ConsumePrefix(&text, kNoBreakSpace) || absl::ConsumeSuffix(&text, kNoBreakSpace));
  return text;
}

}  // namespace

CsvReader::CsvReader(std::string_view text) : rest_(text) {
  if (text.size() > 5 && text.starts_with("sep=") && text[5] == '\n') {
    delimiter_ = text[4];
    rest_.remove_prefix(5);
    return;
  }
  // The comma comes last and so loses a tie: beside another delimiter it is a decimal comma.
  char best = ',';
  int64_t best_rows = 0;
  for (const char candidate : {'\t', ';', '|', ','}) {
    delimiter_ = candidate;
    const std::vector<CsvRow> rows = Peek();
    const size_t width = CommonWidth(rows);
    const int64_t even_rows =
        std::ranges::count(rows, width, [](const CsvRow& row) { return row.cells.size(); });
    if (width > 1 && even_rows > best_rows) {
      best = candidate;
      best_rows = even_rows;
    }
  }
  delimiter_ = best;
}

absl::StatusOr<bool> CsvReader::Next(CsvRow& row) {
  row.cells.clear();
  while (row.cells.empty() && !rest_.empty()) {
    row.line = line_;
    for (bool more = true; more;) {
      std::string& cell = row.cells.emplace_back();
      SkipSpaces();
      if (absl::ConsumePrefix(&rest_, "\"")) {
        ABSL_RETURN_IF_ERROR(ReadQuoted(cell));
      } else {
        const size_t length =
            std::ranges::find_if(
                rest_, [&](char letter) { return letter == delimiter_ || letter == '\n'; }) -
            rest_.begin();
        cell = Composed(Trim(rest_.substr(0, length)));
        rest_.remove_prefix(length);
      }
      more = rest_.starts_with(delimiter_);
      if (!rest_.empty()) rest_.remove_prefix(1);
    }
    ++line_;
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
  }
  return !row.cells.empty();
}

std::vector<CsvRow> CsvReader::Peek() const {
  CsvReader ahead = *this;
  std::vector<CsvRow> rows;
  for (CsvRow row; rows.size() < kPeekedRows && ahead.Next(row).value_or(false);)
    rows.push_back(row);
  return rows;
}

void CsvReader::SkipSpaces() {
  while (!rest_.empty() && rest_[0] != delimiter_ && absl::ascii_isblank(rest_[0])) {
    rest_.remove_prefix(1);
  }
}

absl::Status CsvReader::ReadQuoted(std::string& cell) {
  while (true) {
    const size_t quote = rest_.find('"');
    if (quote == std::string_view::npos) {
      return absl::InvalidArgumentError(
          absl::StrCat(line_, ": a quote opens here and never closes"));
    }
    cell += rest_.substr(0, quote);
    rest_.remove_prefix(quote + 1);
    if (!absl::ConsumePrefix(&rest_, "\"")) break;
    cell += '"';
  }
  SkipSpaces();
  if (!rest_.empty() && rest_[0] != delimiter_ && rest_[0] != '\n') {
    return absl::InvalidArgumentError(
        absl::StrCat(line_, ": text follows a closing quote; inside quotes, write a quote twice"));
  }
  line_ += std::ranges::count(cell, '\n');
  cell = Composed(Trim(cell));
  return absl::OkStatus();
}

size_t CommonWidth(const std::vector<CsvRow>& rows) {
  std::map<size_t, int> counts = {{1, 0}};
  for (const CsvRow& row : rows) {
    if (row.cells.size() > 1) ++counts[row.cells.size()];
  }
  const auto count_then_width = [](const auto& entry) {
    return std::pair(entry.second, entry.first);
  };
  return std::ranges::max_element(counts, {}, count_then_width)->first;
}

}  // namespace runctl::ml
