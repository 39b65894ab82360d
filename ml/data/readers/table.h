#ifndef RUNCTL_ML_DATA_READERS_TABLE_H_
#define RUNCTL_ML_DATA_READERS_TABLE_H_

#include <string>
#include <string_view>

#include "ml/data/mapping.h"
#include "ml/data/readers/source.h"

namespace runctl::ml {

struct TextFile {
  std::string path;
  // UTF-8, inside `memory`.
  std::string_view text;
  Mapping memory;
};

// CSV or TSV, as people save them.
SourceOr OpenTable(TextFile file, const ReadOptions& options);

// One value in each line, perhaps below a heading.
SourceOr OpenList(TextFile file);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_DATA_READERS_TABLE_H_
