#ifndef RUNCTL_ML_DATA_DATA_FILES_H_
#define RUNCTL_ML_DATA_DATA_FILES_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "runctl/v1/checkpoint.pb.h"

namespace runctl::ml {

using PathList = google::protobuf::RepeatedPtrField<std::string>;

// The files that paths and globs name; each glob's in byte order. NotFound if one matches nothing.
absl::StatusOr<std::vector<std::string>> ExpandPaths(const PathList& patterns);

// Reads a run's data files, and makes sure that they are the ones it trained on before.
class DataFiles {
 public:
  // An empty `expected` accepts anything.
  explicit DataFiles(v1::DataFingerprint expected) : expected_(std::move(expected)) {}

  // The file's contents, gunzipped if need be. FailedPrecondition if they changed.
  absl::StatusOr<std::string> Read(const std::string& path);

  // The fingerprint of all that was read. FailedPrecondition if an expected file was not.
  absl::StatusOr<v1::DataFingerprint> Finish() const;

 private:
  const v1::DataFingerprint expected_;
  v1::DataFingerprint seen_;
};

}  // namespace runctl::ml

#endif  // RUNCTL_ML_DATA_DATA_FILES_H_
