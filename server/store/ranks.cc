#include "server/store/ranks.h"

namespace runctl::store {

// In the order of RankRow::Columns.
#define RANK_COLUMNS "run, attempt, rank, node_id, node_name, gpus, request, lease, rendezvous"

void SaveRank(Db& db, const RankRow& rank) {
  db.Run("INSERT OR REPLACE INTO ranks (" RANK_COLUMNS ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
         rank);
}

void DeleteRank(Db& db, int64_t run, int attempt, int rank) {
  db.Run("DELETE FROM ranks WHERE run = ? AND attempt = ? AND rank = ?", run, attempt, rank);
}

void DeleteIdleRanks(Db& db, int64_t run) {
  db.Run("DELETE FROM ranks WHERE run = ? AND request = ''", run);
}

std::vector<RankRow> ListRanks(Db& db) {
  return db.All<RankRow>("SELECT " RANK_COLUMNS " FROM ranks ORDER BY run, attempt, rank");
}

std::optional<RankRow> FindRank(Db& db, int64_t run, int attempt, int rank) {
  return db.One<RankRow>("SELECT " RANK_COLUMNS
                         " FROM ranks WHERE run = ? AND attempt = ? AND rank = ?",
                         run, attempt, rank);
}

std::optional<RankRow> RankFor(Db& db, std::string_view node_id, std::string_view request) {
  return db.One<RankRow>(
      "SELECT " RANK_COLUMNS
      " FROM ranks WHERE node_id = ? AND request IN (?, '') ORDER BY request DESC LIMIT 1",
      node_id, request);
}

void SetDrained(Db& db, std::string_view node_id, bool drained) {
  db.Run(drained ? "INSERT OR IGNORE INTO drained VALUES (?)"
                 : "DELETE FROM drained WHERE node_id = ?",
         node_id);
}

bool IsDrained(Db& db, std::string_view node_id) {
  return db.Integer("SELECT count(*) FROM drained WHERE node_id = ?", node_id) > 0;
}

}  // namespace runctl::store
