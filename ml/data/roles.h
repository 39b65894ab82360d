#ifndef RUNCTL_ML_DATA_ROLES_H_
#define RUNCTL_ML_DATA_ROLES_H_

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ml/data/readers/source.h"

namespace runctl::ml {

// What a file's columns are for.
struct Roles {
  std::optional<size_t> label;
  std::optional<size_t> text;
  std::optional<size_t> positions;
  std::optional<size_t> group;
  // Empty if there is text.
  std::vector<size_t> inputs;
  // Those of `inputs` that are known to be so.
  std::set<size_t> categorical;
  std::vector<size_t> kept;
};

// `wants_label` is false if the labels are in another file, or there are none. `is_first` says that
// the file is the corpus' first, which must have the columns to ignore too.
absl::StatusOr<Roles> FindRoles(const Source& source, const ReadOptions& options, bool wants_label,
                                bool is_first);

// Replaces the positions in `options` by the names that those columns have in `source`.
void NameColumns(const Source& source, ReadOptions& options);

// Puts the inputs in the order of `names`, which are those of the file `first`; empty ones if it
// has none.
absl::Status AlignInputs(const Source& source, const std::string& first,
                         const std::vector<std::string>& names, std::vector<size_t>& inputs);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_DATA_ROLES_H_
