#include "server/store/exports.h"

namespace runctl::store {

void ScheduleExport(Db& db, int64_t run) {
  db.Run("INSERT OR REPLACE INTO exports (run) VALUES (?)", run);
}

std::vector<ExportRow> ListExports(Db& db) {
  return db.All<ExportRow>("SELECT id, run FROM exports ORDER BY id");
}

void FinishExport(Db& db, int64_t id) { db.Run("DELETE FROM exports WHERE id = ?", id); }

}  // namespace runctl::store
