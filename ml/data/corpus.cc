#include "ml/data/corpus.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "ml/layout.h"

namespace runctl::ml {

absl::StatusOr<Corpus> Corpus::Open(Cache::Entry entry) {
  auto info = std::make_shared<data::v1::CorpusInfo>();
  if (!info->ParseFromString(entry.files[kInfo].bytes()))
    return absl::InternalError(absl::StrCat(entry.folder, " is damaged; remove it"));
  Corpus corpus;
  corpus.width_ = ElementCount(info->shape());
  corpus.info_ = std::move(info);
  corpus.inputs_ = entry.files[kInputs];
  corpus.offsets_ = entry.files[kOffsets];
  corpus.words_ = entry.files[kWords];
  corpus.labels_ = entry.files[kLabels];
  corpus.groups_ = entry.files[kGroups];
  return corpus;
}

std::vector<std::string_view> Corpus::Words() const {
  return absl::StrSplit(words_.bytes(), '\n', absl::SkipEmpty());
}

std::span<const int32_t> Corpus::Tokens(int64_t row) const {
  const auto offsets = offsets_.As<const int64_t>();
  return inputs_.As<const int32_t>().subspan(offsets[row], offsets[row + 1] - offsets[row]);
}

void Corpus::Prefetch(std::span<const int64_t> rows) const {
  const std::string_view all = inputs_.bytes();
  if (all.size() < (size_t{1} << 30)) return;
  const auto fetch = [&](auto values) {
    inputs_.Prefetch(reinterpret_cast<const char*>(values.data()) - all.data(),
                     values.size_bytes());
  };
  for (const int64_t row : rows) is_text() ? fetch(Tokens(row)) : VisitRow(row, fetch);
}

}  // namespace runctl::ml
