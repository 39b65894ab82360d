#include "client/pack.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "client/git.h"
#include "common/code/snapshot.h"
#include "common/files.h"
#include "common/text.h"
#include "common/unicode.h"

namespace runctl::client {
namespace {

// Environments, and runctl's own home and artifacts, are never code.
bool IsNeverCode(const std::string& path, const std::string& name) {
  const auto holds = [&](const char* entry) { return Exists(absl::StrCat(path, "/", entry)); };
  return name == ".git" || name == "__pycache__" || name == "runctl-checkpoints" ||
         holds("pyvenv.cfg") || holds("conda-meta") || holds("runctl.db") ||
         (holds("owner") && holds("runs"));
}

class Packer {
 public:
  explicit Packer(const v1::RunSpec& spec) : spec_(spec), root_(spec.code().root()) {}

  absl::StatusOr<v1::Snapshot> Pack() {
    if (!std::filesystem::is_directory(root_)) {
      return absl::InvalidArgumentError(absl::StrCat("code.root: ", root_, " is not a folder"));
    }
    ABSL_RETURN_IF_ERROR(Walk("", /*rules_are_read=*/false));
    v1::Snapshot snapshot;
    int64_t deflated = 0;
    for (const auto& [path, info] : files_) {
      v1::Snapshot::File& file = *snapshot.add_files();
      ABSL_RETURN_IF_ERROR(Read(path, info, file));
      deflated += static_cast<int64_t>(file.ByteSizeLong()) + 8;
      if (deflated > kMaxDeflatedBytes)
        return TooLarge(absl::StrCat(ShortBytes(kMaxDeflatedBytes), " compressed"));
    }
    return snapshot;
  }

 private:
  // `prefix` is empty, or a folder with a slash after it.
  absl::Status Walk(const std::string& prefix, bool rules_are_read) {
    const std::string folder = AbsolutePath(prefix, root_);
    if (prefix.empty() || Exists(folder + "/.git")) {
      std::optional<std::set<std::string>> ignored = IgnoredInRepository(folder);
      rules_are_read = ignored.has_value();
      if (ignored) ignored_.merge(*ignored);
    }
    if (!rules_are_read && Exists(folder + "/.gitignore")) {
      ABSL_ASSIGN_OR_RETURN(std::set<std::string> ignored, IgnoredInFolder(folder));
      ignored_.merge(ignored);
      rules_are_read = true;
    }
    for (const std::string& name : ListFolder(folder)) {
      const std::string path = prefix + name;
      struct stat info{};
      if (IsLeftOut(folder, path, name) || lstat(AbsolutePath(path, root_).c_str(), &info) != 0)
        continue;
      ABSL_RETURN_IF_ERROR(S_ISDIR(info.st_mode) ? Walk(path + "/", rules_are_read)
                                                 : Add(path, info));
    }
    return absl::OkStatus();
  }

  bool IsLeftOut(const std::string& folder, const std::string& path,
                 const std::string& name) const {
    const std::string absolute = AbsolutePath(name, folder);
    if (ignored_.contains(absolute) || IsNeverCode(absolute, name)) return true;
    const v1::WatchSpec& watch = spec_.watch();
    const std::string checkpoints = absl::StrReplaceAll(watch.pattern(), {{"{step}", "[0-9]*"}});
    if (folder == watch.folder() && fnmatch(checkpoints.c_str(), name.c_str(), 0) == 0) return true;
    return std::ranges::any_of(spec_.code().exclude(), [&](std::string_view pattern) {
      pattern = absl::StripSuffix(pattern, "/");
      const std::string& subject = absl::StrContains(pattern, '/') ? path : name;
      pattern = absl::StripPrefix(absl::StripPrefix(pattern, "./"), "/");
      return fnmatch(std::string(pattern).c_str(), subject.c_str(), 0) == 0;
    });
  }

  absl::Status Add(const std::string& path, const struct stat& info) {
    if (!S_ISREG(info.st_mode) && !S_ISLNK(info.st_mode)) return absl::OkStatus();
    if (PrintableLine(path) != path) {
      return absl::InvalidArgumentError(absl::StrCat(
          "in ", root_, ", the name ", Quote(path),
          " holds a control character or is not UTF-8; rename it, or list it in code.exclude"));
    }
    files_.emplace(path, info);
    bytes_ += info.st_size;
    if (files_.size() > kMaxSnapshotFiles)
      return TooLarge(absl::StrCat(kMaxSnapshotFiles, " files"));
    return bytes_ > kMaxSnapshotBytes ? TooLarge(ShortBytes(kMaxSnapshotBytes)) : absl::OkStatus();
  }

  absl::Status Read(const std::string& path, const struct stat& info,
                    v1::Snapshot::File& file) const {
    const std::string absolute = AbsolutePath(path, root_);
    file.set_path(path);
    if (S_ISLNK(info.st_mode)) {
      // A link to something that is not copied goes on pointing to the original.
      const std::string link = std::filesystem::read_symlink(absolute);
      const std::string target =
          (std::filesystem::path(path).parent_path() / link).lexically_normal();
      const std::string inside = absl::StrCat(absl::StripSuffix(target, "/"), "/");
      const auto below = files_.lower_bound(inside);
      const bool copied =
          files_.contains(target) || (below != files_.end() && below->first.starts_with(inside));
      file.set_link(copied ? link : AbsolutePath(link, ParentPath(absolute)));
      return absl::OkStatus();
    }
    ABSL_ASSIGN_OR_RETURN(const std::string contents, ReadFile(absolute, kMaxSnapshotBytes));
    file.set_deflated(Deflate(contents));
    file.set_bytes(std::ssize(contents));
    file.set_executable((info.st_mode & S_IXUSR) != 0);
    return absl::OkStatus();
  }

  absl::Status TooLarge(std::string_view limit) const {
    // By the first part of the path: bytes and files.
    std::map<std::string, std::pair<int64_t, int64_t>> totals;
    for (const auto& [path, info] : files_) {
      auto& [bytes, count] = totals[path.substr(0, path.find('/'))];
      bytes += info.st_size;
      ++count;
    }
    const bool by_count = files_.size() > kMaxSnapshotFiles;
    const auto& [name, total] = *std::ranges::max_element(totals, {}, [&](const auto& entry) {
      return by_count ? entry.second.second : entry.second.first;
    });
    return absl::InvalidArgumentError(absl::StrCat(
        "the code folder ", root_, " passes the limit of ", limit, "; ", Quote(name),
        " has at least ", by_count ? Count(total.second, "file") : ShortBytes(total.first),
        ". List what is not code in .gitignore or code.exclude, and reach it through {source}; or "
        "set "
        "code.snapshot to false"));
  }

  const v1::RunSpec& spec_;
  const std::string root_;
  std::set<std::string> ignored_;
  std::map<std::string, struct stat> files_;
  int64_t bytes_ = 0;
};

}  // namespace

absl::StatusOr<v1::Snapshot> PackCode(const v1::RunSpec& spec) { return Packer(spec).Pack(); }

}  // namespace runctl::client
