#ifndef RUNCTL_ML_DATA_TABLE_LAYOUT_H_
#define RUNCTL_ML_DATA_TABLE_LAYOUT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ml/data/csv.h"
#include "runctl/v1/spec.pb.h"

namespace runctl::ml {

// Where things are in a table. Columns count from 0.
struct TableLayout {
  // Rows before this line are a title or the header.
  int64_t first_line = 0;
  size_t width = 0;
  size_t label = 0;
  // All other columns, except leading ones with no name: those are a row index, or a margin.
  std::vector<size_t> inputs;
  // Empty if there is no header.
  std::vector<std::string> header;
};

// Works out the layout from a file's first rows, of which there is at least one. An error starts
// with "LINE: ".
absl::StatusOr<TableLayout> FindLayout(const std::vector<CsvRow>& rows, const v1::DataSpec& spec);

// The error for a first row that could be a header or data.
absl::Status AmbiguousHeader(int64_t line, std::string_view why);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_DATA_TABLE_LAYOUT_H_
