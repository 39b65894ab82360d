#include "common/spec/load.h"

#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/encoding.h"
#include "common/files.h"
#include "common/home.h"
#include "common/spec/defaults.h"
#include "common/spec/kind.h"
#include "common/spec/validate.h"
#include "common/spec/yaml_reader.h"
#include "common/unicode.h"

namespace runctl {
namespace {

// Where `key` was set, or else the nearest section around it; `fallback` if neither was.
std::string OriginOf(const Origins& origins, std::string_view key, const std::string& fallback) {
  while (true) {
    if (const auto origin = origins.find(key); origin != origins.end()) return origin->second;
    const size_t dot = key.rfind('.');
    if (dot == std::string_view::npos) return fallback;
    key = key.substr(0, dot);
  }
}

std::string Resolve(std::string path, std::string base, const std::string& user_home) {
  if (path.empty()) return path;
  if (path.starts_with("~/") && !user_home.empty()) {
    base = user_home;
    path.erase(0, 2);
  }
  std::string absolute = AbsolutePath(path, base);
  if (path.find_first_of("*?[") == std::string::npos || Exists(absolute)) return absolute;
  // Only what the user wrote is a pattern; the folder that it starts from is plain text.
  return AbsolutePath(
      path, absl::StrReplaceAll(AbsolutePath(base), {{"[", "[[]"}, {"*", "[*]"}, {"?", "[?]"}}));
}

void ResolvePaths(const Origins& origins, const SpecSource& source, v1::RunSpec& spec) {
  const auto base_for = [&](std::string_view key) {
    const bool in_file = !source.file.empty() && !OriginOf(origins, key, "").starts_with("--set ");
    return in_file ? ParentPath(source.file) : source.working_dir;
  };
  // These are never patterns.
  const auto resolve = [&](std::string& path, const std::string& base) {
    path = path.starts_with("~/") ? AbsolutePath(path.substr(2), source.user_home)
                                  : AbsolutePath(path, base);
  };
  if (HasCommands(spec)) {
    const std::string base = spec.code().has_root() || source.file.empty()
                                 ? base_for("code.root")
                                 : ParentPath(source.file);
    resolve(*spec.mutable_code()->mutable_root(), base);
  }
  if (spec.watch().has_folder())
    resolve(*spec.mutable_watch()->mutable_folder(), base_for("watch.folder"));
  if (spec.watch().has_stop_file())
    resolve(*spec.mutable_watch()->mutable_stop_file(), base_for("watch.stop_file"));
  if (spec.init().has_path()) resolve(*spec.mutable_init()->mutable_path(), base_for("init.path"));
  if (spec.plugin().has_library())
    resolve(*spec.mutable_plugin()->mutable_library(), base_for("plugin.library"));
  if (spec.model().torchscript().has_path())
    resolve(*spec.mutable_model()->mutable_torchscript()->mutable_path(),
            base_for("model.torchscript.path"));
  if (!spec.has_data()) return;

  v1::DataSpec& data = *spec.mutable_data();
  const std::string root = Resolve(data.root(), base_for("data.root"), source.user_home);
  data.clear_root();
  std::vector<std::pair<const char*, google::protobuf::RepeatedPtrField<std::string>*>> lists = {
      {"data.train", data.mutable_train()},
      {"data.train_labels", data.mutable_train_labels()},
      {"data.train_only", data.mutable_train_only()},
      {"data.train_only_labels", data.mutable_train_only_labels()},
      {"data.valid", data.mutable_valid()},
      {"data.valid_labels", data.mutable_valid_labels()},
      {"data.test", data.mutable_test()},
      {"data.test_labels", data.mutable_test_labels()}};
  for (v1::DataSpec::ValidSet& set : *data.mutable_valid_sets()) {
    for (auto* paths : {set.mutable_files(), set.mutable_labels()})
      lists.emplace_back("data.valid_sets", paths);
  }
  for (const auto& [key, paths] : lists) {
    for (std::string& path : *paths)
      path = Resolve(path, root.empty() ? base_for(key) : root, source.user_home);
  }
}

absl::StatusOr<v1::RunSpec> Complete(v1::RunSpec spec, const Origins& origins,
                                     const std::string& file) {
  FillDefaults(spec);
  const std::optional<SpecProblem> problem = FindProblem(spec);
  if (!problem) return spec;
  const std::string origin = OriginOf(origins, problem->key, file);
  return absl::InvalidArgumentError(
      absl::StrCat(origin, origin.empty() ? "" : ": ", problem->key, ": ", problem->message));
}

absl::StatusOr<v1::RunSpec> Override(v1::RunSpec spec, Origins origins, const SpecSource& source) {
  for (const std::string& assignment : source.overrides) {
    ABSL_RETURN_IF_ERROR(ApplyOverride(assignment, origins, spec));
  }
  ResolvePaths(origins, source, spec);
  return Complete(std::move(spec), origins, source.file);
}

}  // namespace

absl::StatusOr<v1::RunSpec> ParseSpec(const SpecSource& source) {
  const absl::StatusOr<std::string> text = DecodeText(source.bytes);
  if (!text.ok()) {
    return absl::InvalidArgumentError(absl::StrCat(source.file, ": ", text.status().message()));
  }
  v1::RunSpec spec;
  Origins origins;
  ABSL_RETURN_IF_ERROR(MergeYaml(*text, source.file, origins, spec));
  if (!spec.has_name() && !source.file.empty()) {
    spec.set_name(PrintableLine(std::filesystem::path(source.file).stem().string()));
  }
  return Override(std::move(spec), std::move(origins), source);
}

absl::StatusOr<v1::RunSpec> LoadSpec(const std::string& path,
                                     std::span<const std::string> overrides) {
  absl::StatusOr<std::string> bytes = ReadFile(path, kMaxSpecBytes);
  if (!bytes.ok()) return absl::InvalidArgumentError(bytes.status().message());
  return ParseSpec({.bytes = *std::move(bytes),
                    .file = path,
                    .overrides = overrides,
                    .user_home = GetEnv("HOME")});
}

absl::StatusOr<v1::RunSpec> OverrideSpec(v1::RunSpec spec, std::span<const std::string> overrides) {
  // This default follows the folder.
  if (spec.watch().stop_file() == spec.watch().folder() + "/STOP")
    spec.mutable_watch()->clear_stop_file();
  return Override(std::move(spec), {}, {.overrides = overrides, .user_home = GetEnv("HOME")});
}

absl::StatusOr<v1::RunSpec> CompleteSpec(v1::RunSpec spec) {
  return Complete(std::move(spec), {}, "");
}

}  // namespace runctl
