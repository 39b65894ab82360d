#include "ml/checkpoint/checkpoint.h"

#include <algorithm>
#include <vector>

#include "absl/crc/crc32c.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/json.h"
#include "google/protobuf/json/json.h"

namespace runctl::ml {
namespace {

constexpr char kManifestFile[] = "manifest.json";
constexpr char kModelFile[] = "model.safetensors";
constexpr char kOptimizerFile[] = "optimizer.safetensors";

FileToPublish TensorFile(const char* name, const std::string& header, const StateDict& state) {
  FileToPublish file = {.name = name, .pieces = {header}};
  for (const auto& [tensor_name, tensor] : state) file.pieces.emplace_back(tensor.bytes);
  return file;
}

v1::FileDigest Digest(const FileToPublish& file) {
  v1::FileDigest digest;
  absl::crc32c_t crc{0};
  for (const std::string_view piece : file.pieces) {
    crc = absl::ExtendCrc32c(crc, piece);
    digest.set_bytes(digest.bytes() + std::ssize(piece));
  }
  digest.set_path(file.name);
  digest.set_crc32c(static_cast<uint32_t>(crc));
  return digest;
}

absl::StatusOr<std::string> ReadVerified(const std::string& folder, const char* name,
                                         uint32_t crc) {
  const std::string path = absl::StrCat(folder, "/", name);
  absl::StatusOr<std::string> contents = ReadFile(path);
  if (absl::IsNotFound(contents.status())) {
    return absl::DataLossError(absl::StrCat(path, " is missing"));
  }
  if (contents.ok() && static_cast<uint32_t>(absl::ComputeCrc32c(*contents)) != crc) {
    return absl::DataLossError(absl::StrCat(path, " does not match its checksum"));
  }
  return contents;
}

absl::StatusOr<StateDict> ReadTensors(const std::string& folder, const char* name,
                                      const v1::Manifest& manifest) {
  const auto digest = std::ranges::find(manifest.files(), name, &v1::FileDigest::path);
  if (digest == manifest.files().end()) {
    return absl::DataLossError(absl::StrCat("the manifest of ", folder, " does not list ", name));
  }
  ABSL_ASSIGN_OR_RETURN(const std::string contents, ReadVerified(folder, name, digest->crc32c()));
  return ParseSafetensors(contents);
}

}  // namespace

absl::StatusOr<Written> WriteCheckpoint(FileSystem& disk, const std::string& path,
                                        const Checkpoint& checkpoint) {
  const std::string model_header = SafetensorsHeader(checkpoint.model);
  const std::string optimizer_header = SafetensorsHeader(checkpoint.optimizer);
  std::vector files = {TensorFile(kModelFile, model_header, checkpoint.model),
                       TensorFile(kOptimizerFile, optimizer_header, checkpoint.optimizer)};
  v1::Manifest manifest = checkpoint.manifest;
  manifest.set_format_version(kManifestVersion);
  manifest.clear_files();
  for (const FileToPublish& file : files) *manifest.add_files() = Digest(file);
  const std::string manifest_text = JsonText(manifest, Unset::kOmit);
  files.push_back({.name = kManifestFile, .pieces = {manifest_text}});
  ABSL_RETURN_IF_ERROR(PublishFolder(disk, path, files));

  Written written = {.bytes = std::ssize(manifest_text), .checksum = Digest(files.back()).crc32c()};
  for (const v1::FileDigest& file : manifest.files()) written.bytes += file.bytes();
  return written;
}

absl::StatusOr<Checkpoint> ReadCheckpoint(const v1::CheckpointRef& ref, Parts parts) {
  ABSL_ASSIGN_OR_RETURN(const std::string text,
                        ReadVerified(ref.path(), kManifestFile, ref.checksum()));
  Checkpoint checkpoint;
  // A newer manifest must be read far enough to tell its version.
  google::protobuf::json::ParseOptions options;
  options.ignore_unknown_fields = true;
  ABSL_RETURN_IF_ERROR(
      google::protobuf::json::JsonStringToMessage(text, &checkpoint.manifest, options));
  if (checkpoint.manifest.format_version() > kManifestVersion) {
    return absl::FailedPreconditionError(
        absl::StrCat(ref.path(), " has format version ", checkpoint.manifest.format_version(),
                     ", but this release reads up to ", kManifestVersion, "; upgrade runctl"));
  }
  ABSL_ASSIGN_OR_RETURN(checkpoint.model, ReadTensors(ref.path(), kModelFile, checkpoint.manifest));
  if (parts == Parts::kAll) {
    ABSL_ASSIGN_OR_RETURN(checkpoint.optimizer,
                          ReadTensors(ref.path(), kOptimizerFile, checkpoint.manifest));
  }
  return checkpoint;
}

}  // namespace runctl::ml
