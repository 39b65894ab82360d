#ifndef RUNCTL_TESTS_SUPPORT_DATA_H_
#define RUNCTL_TESTS_SUPPORT_DATA_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "ml/data/dataset.h"
#include "ml/data/encoder.h"
#include "ml/layout.h"
#include "tests/support/spec.h"
#include "tests/support/temp_dir.h"

namespace runctl::test {

// A data set, and what a model gets from it.
struct Loaded {
  ml::Dataset data;
  ml::Encoder encoder;
  v1::DataFingerprint fingerprint;

  // Of all the rows, one after the other.
  std::vector<float> Inputs(const ml::RowList& rows) const {
    const size_t width = ml::ElementCount(data.schema.shape());
    std::vector<float> inputs(rows.size() * width);
    for (int64_t i = 0; i < rows.size(); ++i)
      encoder.Inputs(rows.rows()[i], std::span(inputs).subspan(i * width, width));
    return inputs;
  }

  std::vector<std::string> Labels(const ml::RowList& rows) const {
    std::vector<std::string> labels;
    for (const int64_t row : rows.rows()) labels.push_back(data.schema.classes(encoder.Class(row)));
    return labels;
  }
};

class DataTest : public testing::Test {
 protected:
  // `keys` are those of the spec's data section.
  absl::StatusOr<Loaded> Load(const std::string& keys,
                              const v1::DataFingerprint& expected = {}) const {
    const v1::RunSpec spec =
        Spec({absl::StrCat("data={root: ", dir_.path(), ", ", keys, "}"), "model=null"});
    ml::DataFiles files(dir_ / "cache", dir_ / "pinned", expected);
    Loaded loaded;
    ABSL_ASSIGN_OR_RETURN(loaded.data, ml::LoadDataset(spec, files));
    ABSL_ASSIGN_OR_RETURN(loaded.encoder,
                          ml::Encoder::Create(loaded.data.corpus, spec.data(), loaded.data.schema));
    loaded.fingerprint = files.fingerprint();
    return loaded;
  }

  // All of a file as training data, without scaling.
  absl::StatusOr<Loaded> Read(const std::string& contents, const std::string& keys,
                              const std::string& name = "t.csv") const {
    dir_.Write(name, contents);
    return Load(absl::StrCat("train: ", name, ", valid_fraction: 0, ",
                             absl::StrContains(keys, "text:") ? "" : "standardize: false, ", keys));
  }

  // In memory, because each load syncs a few files.
  TempDir dir_{IsFolder("/dev/shm") ? "/dev/shm" : ""};
};

inline std::string Repeat(const std::string& text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

}  // namespace runctl::test

#endif  // RUNCTL_TESTS_SUPPORT_DATA_H_
