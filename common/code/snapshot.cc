#include "common/code/snapshot.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cstdio>
#include <set>
#include <string_view>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/files.h"
#include "common/text.h"
#include "common/unique_id.h"

namespace runctl {
namespace {

bool StaysInside(std::string_view path) {
  const std::vector<std::string_view> parts = absl::StrSplit(path, '/');
  return !absl::StrContains(path, '\0') && std::ranges::none_of(parts, [](std::string_view part) {
    return part.empty() || part == "." || part == "..";
  });
}

absl::Status Unpack(const v1::Snapshot::File& file, const std::string& path) {
  if (!file.link().empty()) {
    return symlink(file.link().c_str(), path.c_str()) == 0 ? absl::OkStatus()
                                                           : FileError("create", path);
  }
  std::string contents(file.bytes(), '\0');
  uLongf size = contents.size();
  if (uncompress(reinterpret_cast<Bytef*>(contents.data()), &size,
                 reinterpret_cast<const Bytef*>(file.deflated().data()),
                 file.deflated().size()) != Z_OK ||
      size != contents.size()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the snapshot of ", Quote(file.path()), " is damaged"));
  }
  ABSL_ASSIGN_OR_RETURN(
      const Fd out, OpenFile(path, O_WRONLY | O_CREAT | O_EXCL, file.executable() ? 0777 : 0666));
  ABSL_RETURN_IF_ERROR(WriteAll(out.get(), contents, path));
  return fsync(out.get()) == 0 ? absl::OkStatus() : FileError("sync", path);
}

}  // namespace

std::string Deflate(const std::string& contents) {
  uLongf size = compressBound(contents.size());
  std::string deflated(size, '\0');
  compress(reinterpret_cast<Bytef*>(deflated.data()), &size,
           reinterpret_cast<const Bytef*>(contents.data()), contents.size());
  deflated.resize(size);
  return deflated;
}

absl::Status CheckSnapshot(const v1::Snapshot& snapshot) {
  std::set<std::string_view> paths;
  int64_t bytes = 0;
  for (const v1::Snapshot::File& file : snapshot.files()) {
    if (!StaysInside(file.path()) || file.bytes() < 0 || !paths.insert(file.path()).second) {
      return absl::InvalidArgumentError(
          absl::StrCat("a snapshot cannot hold ", Quote(file.path())));
    }
    bytes += std::min(file.bytes(), kMaxSnapshotBytes + 1);
  }
  for (const std::string_view path : paths) {
    for (size_t slash = 0; (slash = path.find('/', slash + 1)) != std::string_view::npos;) {
      if (!paths.contains(path.substr(0, slash))) continue;
      return absl::InvalidArgumentError(
          absl::StrCat("in the snapshot, ", Quote(path), " lies below a file or a link"));
    }
  }
  if (paths.size() <= kMaxSnapshotFiles && bytes <= kMaxSnapshotBytes &&
      snapshot.ByteSizeLong() <= kMaxDeflatedBytes) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "the snapshot passes the limit of ", kMaxSnapshotFiles, " files, ",
      ShortBytes(kMaxSnapshotBytes), ", or ", ShortBytes(kMaxDeflatedBytes), " compressed"));
}

absl::Status UnpackSnapshot(const v1::Snapshot& snapshot, const std::string& folder,
                            absl::FunctionRef<bool()> still_wanted) {
  ABSL_RETURN_IF_ERROR(CheckSnapshot(snapshot));
  const std::string staging = absl::StrCat(folder, ".tmp-", UniqueId(4));
  const absl::Cleanup remove = [&] { RemoveTree(staging).IgnoreError(); };
  ABSL_RETURN_IF_ERROR(CreateRunFolders(staging));
  std::set<std::string> folders;
  for (const v1::Snapshot::File& file : snapshot.files()) {
    if (!still_wanted()) return absl::CancelledError("the code is no longer needed");
    const std::string path = absl::StrCat(staging, "/", file.path());
    ABSL_RETURN_IF_ERROR(CreateFoldersIn(staging, ParentPath(path)));
    ABSL_RETURN_IF_ERROR(Unpack(file, path));
    folders.insert(ParentPath(path));
  }
  for (const std::string& path : folders) {
    ABSL_RETURN_IF_ERROR(SyncPath(path));
  }
  if (std::rename(staging.c_str(), folder.c_str()) != 0 && errno != ENOTEMPTY && errno != EEXIST) {
    return FileError("create", folder);
  }
  return SyncPath(ParentPath(folder));
}

}  // namespace runctl
