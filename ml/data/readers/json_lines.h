#ifndef RUNCTL_ML_DATA_READERS_JSON_LINES_H_
#define RUNCTL_ML_DATA_READERS_JSON_LINES_H_

#include <string_view>

#include "ml/data/readers/source.h"
#include "ml/data/readers/table.h"

namespace runctl::ml {

bool IsJson(std::string_view text);

// One object in each line. Nested objects give dotted names, and nested lists of numbers arrays.
SourceOr OpenJsonLines(TextFile file, const ReadOptions& options);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_DATA_READERS_JSON_LINES_H_
