#include "ml/data/data_files.h"

#include <glob.h>
#include <zlib.h>

#include <algorithm>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/crc/crc32c.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/text.h"

namespace runctl::ml {
namespace {

// Data is held in memory.
constexpr int64_t kMaxFileBytes = 4'000'000'000;

absl::Status TooLarge(const std::string& path) {
  return absl::InvalidArgumentError(
      absl::StrCat(path, " holds more than the limit of ", ShortBytes(kMaxFileBytes)));
}

// zlib passes a file that is not gzipped through as it is.
absl::StatusOr<std::string> ReadMaybeGzipped(const std::string& path) {
  if (Exists(path + "/.")) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, " is a folder; name its files, for example with /*.csv"));
  }
  if (TreeBytes(path) > kMaxFileBytes) return TooLarge(path);
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (file == nullptr) return FileError("open", path);
  std::string contents;
  std::string piece(size_t{1} << 20, '\0');
  int code = Z_OK;
  for (int size = 1; size > 0 && code == Z_OK;) {
    size = gzread(file.get(), piece.data(), piece.size());
    gzerror(file.get(), &code);  // Now, because the next read forgets that the data ended early.
    contents.append(piece, 0, std::max(size, 0));
    if (std::ssize(contents) > kMaxFileBytes) return TooLarge(path);
  }
  if (code == Z_OK) return contents;
  if (code == Z_ERRNO) return FileError("read", path);
  return absl::InvalidArgumentError(
      absl::StrCat(path, ": the gzip data is ", code == Z_BUF_ERROR ? "cut short" : "damaged"));
}

absl::Status Changed(std::string_view what) {
  return absl::FailedPreconditionError(absl::StrCat(
      "the data changed since the run started: ", what, ". Restore it, or submit a new run."));
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ExpandPaths(const PathList& patterns) {
  std::vector<std::string> paths;
  for (const std::string& pattern : patterns) {
    if (Exists(pattern) || pattern.find_first_of("*?[") == std::string::npos) {
      paths.push_back(pattern);
      continue;
    }
    glob_t matches{};
    const absl::Cleanup release = [&] { globfree(&matches); };
    if (glob(pattern.c_str(), GLOB_NOSORT, nullptr, &matches) != 0) {
      return absl::NotFoundError(absl::StrCat("no file matches ", pattern));
    }
    const auto first =
        paths.insert(paths.end(), matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
    std::sort(first, paths.end());
  }
  return paths;
}

absl::StatusOr<std::string> DataFiles::Read(const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(std::string contents, ReadMaybeGzipped(path));
  const int index = seen_.files_size();
  v1::FileDigest& digest = *seen_.add_files();
  digest.set_path(path);
  digest.set_bytes(std::ssize(contents));
  digest.set_crc32c(static_cast<uint32_t>(absl::ComputeCrc32c(contents)));
  if (expected_.files().empty()) return contents;

  if (index >= expected_.files_size()) return Changed(absl::StrCat(path, " is new"));
  const v1::FileDigest& before = expected_.files(index);
  if (before.path() != path) {
    return Changed(absl::StrCat(path, " stands where ", before.path(), " did"));
  }
  if (before.bytes() != digest.bytes() || before.crc32c() != digest.crc32c()) {
    return Changed(absl::StrCat(path, " has other contents"));
  }
  return contents;
}

absl::StatusOr<v1::DataFingerprint> DataFiles::Finish() const {
  if (seen_.files_size() >= expected_.files_size()) return seen_;
  return Changed(absl::StrCat(expected_.files(seen_.files_size()).path(), " is gone"));
}

}  // namespace runctl::ml
