#ifndef RUNCTL_ML_DATA_TABLE_H_
#define RUNCTL_ML_DATA_TABLE_H_

#include <string>

#include "absl/status/statusor.h"
#include "ml/data/raw_examples.h"
#include "runctl/v1/spec.pb.h"

namespace runctl::ml {

// Reads a CSV or TSV file with numeric inputs and one label column. Whatever is broken or ambiguous
// is InvalidArgument, reading "PATH:LINE: CAUSE".
absl::StatusOr<RawExamples> ReadTable(const std::string& path, std::string contents,
                                      const v1::DataSpec& spec);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_DATA_TABLE_H_
