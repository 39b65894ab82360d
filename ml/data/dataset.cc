#include "ml/data/dataset.h"

#include <algorithm>
#include <string_view>
#include <tuple>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/text.h"
#include "ml/data/cache.h"
#include "ml/data/classes.h"
#include "ml/data/ingest.h"
#include "ml/data/plan.h"
#include "ml/data/splits.h"
#include "ml/random.h"

namespace runctl::ml {
namespace {

// Part of every key. Raise it when the same files and spec would give another entry.
constexpr int kCacheVersion = 1;

// A pattern such as *.csv easily takes in the held-out files. Naming a file twice is deliberate.
absl::Status CheckNoOverlap(const PathList& trained, std::string_view key,
                            const PathList& held_out) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> train, ExpandPaths(trained));
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> others, ExpandPaths(held_out));
  for (const std::string& path : others) {
    const bool named_twice =
        std::ranges::count(trained, path) > 0 && std::ranges::count(held_out, path) > 0;
    if (named_twice || std::ranges::count(train, path) == 0) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(path, " is held out, but is in ", key, " too; narrow the pattern"));
  }
  return absl::OkStatus();
}

// Returns where they end.
absl::StatusOr<int> AddFiles(const PathList& inputs, const PathList& labels,
                             std::vector<DataFile>& files) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> paths, ExpandPaths(inputs));
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> label_paths, ExpandPaths(labels));
  if (!labels.empty() && paths.size() != label_paths.size()) {
    return absl::InvalidArgumentError(absl::StrCat(Count(std::ssize(paths), "file"), " of inputs (",
                                                   inputs[0], "), but ", label_paths.size(),
                                                   " of labels"));
  }
  for (size_t i = 0; i < paths.size(); ++i)
    files.push_back({.path = paths[i], .labels = labels.empty() ? "" : label_paths[i]});
  return static_cast<int>(files.size());
}

absl::StatusOr<SplitFiles> FindFiles(const v1::DataSpec& spec) {
  for (const PathList* held_out : {&spec.valid(), &spec.test()}) {
    ABSL_RETURN_IF_ERROR(CheckNoOverlap(spec.train(), "data.train", *held_out));
    ABSL_RETURN_IF_ERROR(CheckNoOverlap(spec.train_only(), "data.train_only", *held_out));
  }
  SplitFiles split;
  ABSL_ASSIGN_OR_RETURN(split.train_end, AddFiles(spec.train(), spec.train_labels(), split.files));
  ABSL_ASSIGN_OR_RETURN(split.train_only_end,
                        AddFiles(spec.train_only(), spec.train_only_labels(), split.files));
  ABSL_ASSIGN_OR_RETURN(split.valid_end, AddFiles(spec.valid(), spec.valid_labels(), split.files));
  ABSL_RETURN_IF_ERROR(AddFiles(spec.test(), spec.test_labels(), split.files).status());
  const auto train = std::span(split.files).first(split.train_end);
  for (int i = split.train_end; i < split.train_only_end; ++i) {
    if (std::ranges::count(train, split.files[i].path, &DataFile::path) == 0) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        split.files[i].path, " is in both data.train and data.train_only; narrow the pattern"));
  }
  return split;
}

absl::StatusOr<std::string> CorpusKey(const v1::RunSpec& spec, std::span<const DataFile> list,
                                      DataFiles& files) {
  std::vector<std::string> paths;
  for (const DataFile& file : list) {
    paths.push_back(file.path);
    if (!file.labels.empty()) paths.push_back(file.labels);
  }
  ABSL_ASSIGN_OR_RETURN(std::string inputs, files.Identify(paths));
  v1::RunSpec reading;
  *reading.mutable_data() = ReadingSpec(spec.data());
  if (spec.plugin().has_reader()) {
    reading.mutable_plugin()->set_reader(spec.plugin().reader());
    *reading.mutable_params() = spec.params();
    // A reader may take its labels from the files' names.
    absl::StrAppend(&inputs, files.fingerprint().pinned().at(spec.plugin().library()),
                    absl::StrJoin(paths, "\n"));
  }
  return "corpus-" +
         HashOf(absl::StrCat(kCacheVersion, " ", list.size(), " ", inputs, HashOf(reading)));
}

std::string PlanKey(const std::string& corpus_key, const v1::RunSpec& spec,
                    const SplitFiles& split) {
  v1::DataSpec data = spec.data();
  for (PathList* paths :
       {data.mutable_train(), data.mutable_train_labels(), data.mutable_train_only(),
        data.mutable_train_only_labels(), data.mutable_valid(), data.mutable_valid_labels(),
        data.mutable_test(), data.mutable_test_labels()})
    paths->Clear();
  return "plan-" +
         HashOf(absl::StrJoin(std::tuple(corpus_key, spec.seed(), split.train_end,
                                         split.train_only_end, split.valid_end, HashOf(data)),
                              " "));
}

absl::Status KeepFewBatches(const v1::RunSpec& spec, const std::string& scratch, Dataset& data) {
  const int64_t count = int64_t{spec.train().overfit_batches()} * spec.train().batch_size();
  ABSL_ASSIGN_OR_RETURN(data.train, data.train.Sample(count, spec.seed(), scratch));
  if (data.valid.size() > 0) data.valid = data.train;
  const std::vector<int> classes = ClassNumbers(data.corpus, spec.data(), data.schema);
  std::ranges::fill(data.class_sizes, 0);
  for (const int64_t row : data.train.rows()) {
    if (!classes.empty())
      ++data.class_sizes[classes[static_cast<size_t>(data.corpus.labels()[row])]];
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<RowList> RowList::Sample(int64_t count, int64_t seed,
                                        const std::string& scratch) const {
  if (count >= size()) return *this;
  ABSL_ASSIGN_OR_RETURN(Mapping memory, Mapping::Scratch(scratch, count * sizeof(int64_t)));
  Random random(seed, Purpose::kSample, 1);
  Draw draw(count, size());
  std::ranges::copy_if(rows(), memory.As<int64_t>().begin(),
                       [&](int64_t /*row*/) { return draw.Takes(random); });
  return RowList(std::move(memory));
}

absl::StatusOr<Dataset> LoadDataset(const v1::RunSpec& spec, DataFiles& files,
                                    const ReaderFactory& reader) {
  ABSL_ASSIGN_OR_RETURN(const SplitFiles split, FindFiles(spec.data()));
  ABSL_ASSIGN_OR_RETURN(const std::string key, CorpusKey(spec, split.files, files));
  ABSL_ASSIGN_OR_RETURN(Cache::Entry parsed, files.cache().Get(key, [&](const std::string& folder) {
    const absl::Status status =
        WriteCorpus(split.files, {.spec = spec.data(), .scratch = folder, .reader = reader});
    const absl::Status untouched = files.CheckUntouched();
    return untouched.ok() ? status : untouched;
  }));
  Dataset data;
  ABSL_ASSIGN_OR_RETURN(data.corpus, Corpus::Open(std::move(parsed)));
  ABSL_ASSIGN_OR_RETURN(
      Cache::Entry plan,
      files.cache().Get(PlanKey(key, spec, split), [&](const std::string& folder) {
        return WritePlan(data.corpus, split, spec.data(), spec.seed(), folder);
      }));
  data::v1::PlanInfo info;
  if (!info.ParseFromString(plan.files[kPlanInfo].bytes()))
    return absl::InternalError(absl::StrCat(plan.folder, " is damaged; remove it"));
  data.schema = info.schema();
  data.class_sizes.assign(info.class_sizes().begin(), info.class_sizes().end());
  data.notes.assign(info.notes().begin(), info.notes().end());
  data.train = RowList(plan.files[kTrainRows]);
  data.valid = RowList(plan.files[kValidRows]);
  data.test = RowList(plan.files[kTestRows]);
  if (spec.train().has_overfit_batches()) {
    ABSL_RETURN_IF_ERROR(KeepFewBatches(spec, files.cache().folder(), data));
  }
  return data;
}

}  // namespace runctl::ml
