#include "ml/data/dataset.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/text.h"
#include "common/unicode.h"
#include "ml/data/data_files.h"
#include "ml/data/idx.h"
#include "ml/data/numbers.h"
#include "ml/data/splits.h"
#include "ml/data/table.h"

namespace runctl::ml {
namespace {

absl::StatusOr<RawExamples> ReadSplit(DataFiles& files, const v1::DataSpec& spec,
                                      const PathList& inputs, const PathList& labels) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> paths, ExpandPaths(inputs));
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> label_paths, ExpandPaths(labels));
  if (!spec.has_label() && paths.size() != label_paths.size()) {
    return absl::InvalidArgumentError(absl::StrCat(Count(std::ssize(paths), "file"), " of inputs (",
                                                   inputs[0], "), but ", label_paths.size(),
                                                   " of labels"));
  }
  RawExamples all;
  for (size_t i = 0; i < paths.size(); ++i) {
    ABSL_ASSIGN_OR_RETURN(std::string contents, files.Read(paths[i]));
    RawExamples part;
    if (spec.has_label()) {
      ABSL_ASSIGN_OR_RETURN(part, ReadTable(paths[i], std::move(contents), spec));
    } else {
      ABSL_ASSIGN_OR_RETURN(const std::string label_contents, files.Read(label_paths[i]));
      ABSL_ASSIGN_OR_RETURN(part, ReadIdx(paths[i], contents, label_paths[i], label_contents));
    }
    if (i == 0) {
      all = std::move(part);
    } else {
      ABSL_RETURN_IF_ERROR(part.AlignWith(all));
      all.Append(part);
    }
  }
  return all;
}

// "Cat" beside "cat" or "cat." is more likely a slip than another class; "A" beside "a" is not.
absl::Status CheckSpellings(const RawExamples& train) {
  absl::flat_hash_map<std::string, const RawExamples::Label*> seen;
  for (const RawExamples::Label& label : train.labels) {
    if (CharacterCount(label.text) == 1) continue;
    const auto [entry, added] = seen.emplace(absl::StripSuffix(Folded(label.text), "."), &label);
    if (added) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        label.origin, ": the label ", Quote(label.text), " is almost ", Quote(entry->second->text),
        " of ", entry->second->origin, "; spell them alike, or clearly apart"));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> SortedClasses(const RawExamples& train) {
  const int64_t count = std::ssize(train.labels);
  if (count < 2) {
    return absl::InvalidArgumentError(absl::StrCat(train.path, ": every example has the label ",
                                                   Quote(train.labels[0].text),
                                                   "; a classifier needs two classes"));
  }
  if (count > 20 && 2 * count > train.size()) {
    return absl::InvalidArgumentError(
        absl::StrCat(train.path, ": ", train.size(), " examples have ", count,
                     " different labels, so these are not classes; check data.label"));
  }
  ABSL_RETURN_IF_ERROR(CheckSpellings(train));
  std::vector<std::string> classes;
  classes.reserve(count);
  for (const RawExamples::Label& label : train.labels) classes.push_back(label.text);
  std::ranges::sort(classes);
  if (std::ranges::all_of(classes,
                          [](const auto& name) { return ParseNumber(name).has_value(); })) {
    std::ranges::stable_sort(classes, {},
                             [](const std::string& name) { return ParseNumber(name); });
  }
  return classes;
}

absl::StatusOr<std::vector<int64_t>> ClassNumbers(const RawExamples& raw,
                                                  const v1::DataSchema& schema) {
  std::vector<int64_t> number_of(raw.labels.size(), -1);
  for (int number = 0; number < schema.classes_size(); ++number) {
    const auto label = raw.label_index.find(schema.classes(number));
    if (label != raw.label_index.end()) number_of[label->second] = number;
  }
  if (const auto unknown = std::ranges::find(number_of, -1); unknown != number_of.end()) {
    const RawExamples::Label& label = raw.labels[unknown - number_of.begin()];
    return absl::InvalidArgumentError(absl::StrCat(label.origin, ": the label ", Quote(label.text),
                                                   " does not occur in the training data"));
  }
  std::vector<int64_t> numbers(raw.size());
  std::ranges::transform(raw.label_of, numbers.begin(),
                         [&](int label) { return number_of[label]; });
  return numbers;
}

// Each column's mean and standard deviation over `rows`. A constant column is only centred.
void MeasureColumns(const RawExamples& raw, std::span<const int64_t> rows, v1::DataSchema& schema) {
  const int64_t width = raw.width();
  std::vector<double> mean(width);
  std::vector<double> squares(width);
  double count = 0;
  for (const int64_t row : rows) {  // Welford's method: exact for a constant column.
    ++count;
    for (int64_t column = 0; column < width; ++column) {
      const double value = raw.numbers[(row * width) + column];
      const double difference = value - mean[column];
      mean[column] += difference / count;
      squares[column] += difference * (value - mean[column]);
    }
  }
  schema.mutable_mean()->Assign(mean.begin(), mean.end());
  for (const double sum : squares) schema.add_scale(sum > 0 ? std::sqrt(sum / count) : 1);
}

Examples Select(const RawExamples& raw, std::span<const int64_t> labels,
                std::span<const int64_t> rows, const v1::DataSchema& schema) {
  const int64_t width = raw.width();
  Examples examples = {.shape = raw.shape};
  for (const int64_t row : rows) {
    examples.labels.push_back(labels[row]);
    if (!raw.bytes.empty()) {
      const auto first = raw.bytes.begin() + (row * width);
      examples.bytes.insert(examples.bytes.end(), first, first + width);
      continue;
    }
    for (int64_t column = 0; column < width; ++column) {
      const int entry = schema.mean_size() == 1 ? 0 : static_cast<int>(column);
      const double centred = raw.numbers[(row * width) + column] - schema.mean(entry);
      examples.values.push_back(static_cast<float>(centred / schema.scale(entry)));
    }
  }
  return examples;
}

// A split that has files of its own.
absl::StatusOr<Examples> Prepare(absl::StatusOr<RawExamples> raw, const RawExamples& train,
                                 const v1::DataSchema& schema) {
  ABSL_RETURN_IF_ERROR(raw.status());
  ABSL_RETURN_IF_ERROR(raw->AlignWith(train));
  ABSL_ASSIGN_OR_RETURN(const std::vector<int64_t> labels, ClassNumbers(*raw, schema));
  std::vector<int64_t> rows(labels.size());
  std::iota(rows.begin(), rows.end(), 0);
  return Select(*raw, labels, rows, schema);
}

// A pattern such as *.csv easily takes in the held-out files. Naming a file twice is deliberate.
absl::Status CheckNoOverlap(const v1::DataSpec& spec, const PathList& held_out) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> train, ExpandPaths(spec.train()));
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> others, ExpandPaths(held_out));
  for (const std::string& path : others) {
    const bool named_twice =
        std::ranges::count(spec.train(), path) > 0 && std::ranges::count(held_out, path) > 0;
    if (named_twice || std::ranges::count(train, path) == 0) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(path, " is held out, but is in data.train too; narrow the pattern"));
  }
  return absl::OkStatus();
}

absl::Status CheckHeldOut(std::string_view key, double fraction, std::span<const int64_t> rows,
                          const RawExamples& train) {
  if (fraction == 0 || !rows.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(key, ": ", ExactNumber(fraction), " of the ",
                                                 train.size(), " examples in ", train.path,
                                                 " is none"));
}

}  // namespace

absl::StatusOr<Dataset> LoadDataset(const v1::DataSpec& spec, int64_t seed,
                                    const v1::DataFingerprint& expected) {
  ABSL_RETURN_IF_ERROR(CheckNoOverlap(spec, spec.valid()));
  ABSL_RETURN_IF_ERROR(CheckNoOverlap(spec, spec.test()));
  DataFiles files(expected);
  ABSL_ASSIGN_OR_RETURN(const RawExamples raw,
                        ReadSplit(files, spec, spec.train(), spec.train_labels()));
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> classes, SortedClasses(raw));
  Dataset data;
  v1::DataSchema& schema = data.schema;
  schema.mutable_shape()->Assign(raw.shape.begin(), raw.shape.end());
  schema.mutable_classes()->Assign(classes.begin(), classes.end());
  schema.mutable_columns()->Assign(raw.columns.begin(), raw.columns.end());

  ABSL_ASSIGN_OR_RETURN(const std::vector<int64_t> labels, ClassNumbers(raw, schema));
  const Partition rows = HoldOut(labels, spec.valid_fraction(), spec.test_fraction(), seed);
  ABSL_RETURN_IF_ERROR(CheckHeldOut("data.valid_fraction", spec.valid_fraction(), rows.valid, raw));
  ABSL_RETURN_IF_ERROR(CheckHeldOut("data.test_fraction", spec.test_fraction(), rows.test, raw));
  if (spec.has_label()) {
    MeasureColumns(raw, rows.train, schema);
  } else {
    schema.add_mean(0);
    schema.add_scale(raw.bytes.empty() ? 1 : 255);
  }
  data.train = Select(raw, labels, rows.train, schema);
  data.valid = Select(raw, labels, rows.valid, schema);
  data.test = Select(raw, labels, rows.test, schema);
  if (!spec.valid().empty()) {
    ABSL_ASSIGN_OR_RETURN(
        data.valid,
        Prepare(ReadSplit(files, spec, spec.valid(), spec.valid_labels()), raw, schema));
  }
  if (!spec.test().empty()) {
    ABSL_ASSIGN_OR_RETURN(
        data.test, Prepare(ReadSplit(files, spec, spec.test(), spec.test_labels()), raw, schema));
  }
  ABSL_ASSIGN_OR_RETURN(data.fingerprint, files.Finish());
  return data;
}

}  // namespace runctl::ml
