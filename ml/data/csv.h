// Splits delimited text into rows and cells.

#ifndef RUNCTL_ML_DATA_CSV_H_
#define RUNCTL_ML_DATA_CSV_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace runctl::ml {

struct CsvRow {
  // Where the row starts, from 1.
  int64_t line = 0;
  // Without quotes, without the spaces around them, and without empty cells at the end.
  std::vector<std::string> cells;
};

class CsvReader {
 public:
  // `text` comes from DecodeText and must outlive the reader. The delimiter is a comma, semicolon,
  // tab or bar: the one that splits the first rows most evenly, or the one that "sep=" names.
  explicit CsvReader(std::string_view text);

  char delimiter() const { return delimiter_; }

  // Reads the next row that is not blank; false at the end. An error starts with "LINE: ".
  absl::StatusOr<bool> Next(CsvRow& row);

  // The next few rows, without moving on.
  std::vector<CsvRow> Peek() const;

 private:
  void SkipSpaces();
  absl::Status ReadQuoted(std::string& cell);

  std::string_view rest_;
  char delimiter_ = ',';
  int64_t line_ = 1;
};

// The number of cells that most of `rows` have, not counting rows with a single cell; else 1.
size_t CommonWidth(const std::vector<CsvRow>& rows);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_DATA_CSV_H_
