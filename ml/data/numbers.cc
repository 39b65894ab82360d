#include "ml/data/numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/text.h"

namespace runctl::ml {
namespace {

constexpr std::string_view kMinusSign = "\xE2\x88\x92";

std::optional<double> ParsePlain(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value);
  if (error != std::errc() || end != last || !std::isfinite(value)) return std::nullopt;
  return value;
}

// Such as 1,234 but not 0,234 or 1234,567.
bool CouldGroupThousands(std::string_view cell, size_t mark) {
  const size_t first = cell.find_first_of("0123456789");
  return first < mark && mark - first <= 3 && cell[first] != '0' && cell.size() - mark == 4 &&
         std::ranges::all_of(cell.substr(mark + 1), absl::ascii_isdigit);
}

}  // namespace

std::optional<double> ParseNumber(std::string_view cell) {
  if (const std::optional<double> value = ParsePlain(cell)) return value;
  return ParsePlain(absl::StrReplaceAll(cell, {{",", "."}, {kMinusSign, "-"}}));
}

void DecimalCheck::Note(std::string_view cell, int64_t line) {
  const size_t position = cell.find_first_of(".,");
  if (position == std::string_view::npos) return;
  Mark& mark = cell[position] == '.' ? point_ : comma_;
  if (mark.line == 0) mark = {.line = line, .example = std::string(cell)};
  mark.decimal = mark.decimal || !CouldGroupThousands(cell, position);
}

absl::Status DecimalCheck::Verdict(char delimiter) const {
  if (point_.line != 0 && comma_.line != 0) {
    const auto [earlier, later] = std::ranges::minmax({point_, comma_}, {}, &Mark::line);
    return absl::InvalidArgumentError(absl::StrCat(
        later.line, ": ", Quote(later.example), " and ", Quote(earlier.example), " in line ",
        earlier.line, " use different marks; use one decimal mark, and no thousands separators"));
  }
  // Files with semicolons come from places that write decimal commas, and others do not.
  const Mark& unusual = delimiter == ';' ? point_ : comma_;
  if (unusual.line == 0 || unusual.decimal) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      unusual.line, ": the mark in ", Quote(unusual.example),
      " could be decimal or separate thousands; save the file with commas between the columns, ",
      "decimal points, and no thousands separators"));
}

}  // namespace runctl::ml
