// The confusion matrices of a run's windows of training.

#ifndef RUNCTL_SERVER_STORE_CONFUSIONS_H_
#define RUNCTL_SERVER_STORE_CONFUSIONS_H_

#include <cstdint>
#include <optional>

#include "runctl/v1/checkpoint.pb.h"
#include "server/store/db.h"

namespace runctl::store {

void SaveConfusion(Db& db, int64_t run, int64_t step, const v1::Confusion& confusion);
void DeleteConfusionsAfter(Db& db, int64_t run, int64_t step);

// The last step of the first window that ends at or after `step`; without one, of the latest.
std::optional<int64_t> WindowEnd(Db& db, int64_t run, std::optional<int64_t> step);
// Empty if no window ends at `step`.
v1::Confusion LoadConfusion(Db& db, int64_t run, int64_t step);

}  // namespace runctl::store

#endif  // RUNCTL_SERVER_STORE_CONFUSIONS_H_
