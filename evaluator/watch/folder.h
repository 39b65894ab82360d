// Looking at a folder that somebody else writes.

#ifndef RUNCTL_EVALUATOR_WATCH_FOLDER_H_
#define RUNCTL_EVALUATOR_WATCH_FOLDER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runctl/v1/spec.pb.h"

namespace runctl::evaluator {

// The size and time of each file in a checkpoint, which is one file or a folder of them.
struct FileStamp {
  // From the watched folder.
  std::string path;
  int64_t bytes = 0;
  int64_t modified_ns = 0;

  bool operator==(const FileStamp&) const = default;
};
using Stamp = std::vector<FileStamp>;

// When any of its files was last written, or put in place. Removing files does not raise it.
int64_t ChangedAt(const std::string& folder, const Stamp& stamp);

// Follows links. Empty if there is no such file.
Stamp StampOf(const std::string& folder, const std::string& name);

struct Match {
  int64_t step = 0;
  std::string name;
  // The marker's path; empty if the spec has none.
  std::string marker;
};

std::optional<Match> MatchName(const v1::WatchSpec& watch, const std::string& name);

// The folder's checkpoints, by step and then by name.
std::vector<Match> ListMatches(const v1::WatchSpec& watch);

}  // namespace runctl::evaluator

#endif  // RUNCTL_EVALUATOR_WATCH_FOLDER_H_
