#ifndef RUNCTL_ML_DATA_DATASET_H_
#define RUNCTL_ML_DATA_DATASET_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "ml/data/examples.h"
#include "runctl/v1/checkpoint.pb.h"
#include "runctl/v1/spec.pb.h"

namespace runctl::ml {

struct Dataset {
  v1::DataSchema schema;
  v1::DataFingerprint fingerprint;
  Examples train;
  // Empty if the spec has no such split.
  Examples valid;
  Examples test;
};

// Reads, checks, splits and scales all of a valid spec's data. The result depends only on the
// arguments and the files, so trainers and evaluators agree on it. If `expected` is not empty, the
// files must match it.
absl::StatusOr<Dataset> LoadDataset(const v1::DataSpec& spec, int64_t seed,
                                    const v1::DataFingerprint& expected);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_DATA_DATASET_H_
