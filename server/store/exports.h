#ifndef RUNCTL_SERVER_STORE_EXPORTS_H_
#define RUNCTL_SERVER_STORE_EXPORTS_H_

#include <cstdint>
#include <tuple>
#include <vector>

#include "server/store/db.h"

namespace runctl::store {

// A note that a run's event files may be behind the database. A newer note for the run replaces it.
struct ExportRow {
  int64_t id = 0;
  int64_t run = 0;

  static auto Columns(auto& row) { return std::tie(row.id, row.run); }
};

void ScheduleExport(Db& db, int64_t run);
std::vector<ExportRow> ListExports(Db& db);
void FinishExport(Db& db, int64_t id);

}  // namespace runctl::store

#endif  // RUNCTL_SERVER_STORE_EXPORTS_H_
