#include "server/store/checkpoints.h"

// In the order of CheckpointRow::Columns.
#define CHECKPOINT_COLUMNS "step, attempt, bytes, checksum, created_at, keep"

namespace runctl::store {

void InsertCheckpoint(Db& db, int64_t run, const CheckpointRow& checkpoint) {
  db.Run("INSERT INTO checkpoints (run, " CHECKPOINT_COLUMNS ") VALUES (?, ?, ?, ?, ?, ?, ?)", run,
         checkpoint);
}

void DeleteCheckpoint(Db& db, int64_t run, int64_t step) {
  db.Run("DELETE FROM checkpoints WHERE run = ? AND step = ?", run, step);
}

void DeleteCheckpointsAfter(Db& db, int64_t run, int64_t step) {
  db.Run("DELETE FROM checkpoints WHERE run = ? AND step > ?", run, step);
}

std::vector<CheckpointRow> ListCheckpoints(Db& db, int64_t run) {
  return db.All<CheckpointRow>(
      "SELECT " CHECKPOINT_COLUMNS " FROM checkpoints WHERE run = ? ORDER BY step", run);
}

std::optional<CheckpointRow> FindCheckpoint(Db& db, int64_t run, int64_t step) {
  return db.One<CheckpointRow>(
      "SELECT " CHECKPOINT_COLUMNS " FROM checkpoints WHERE run = ? AND step = ?", run, step);
}

std::optional<CheckpointRow> NewestCheckpoint(Db& db, int64_t run) {
  return db.One<CheckpointRow>("SELECT " CHECKPOINT_COLUMNS
                               " FROM checkpoints WHERE run = ? ORDER BY step DESC LIMIT 1",
                               run);
}

int64_t ResumeStep(Db& db, int64_t run) {
  return NewestCheckpoint(db, run).value_or(CheckpointRow()).step;
}

int64_t SavedStep(Db& db, int64_t run) {
  return NewestCheckpoint(db, run).value_or(CheckpointRow{.step = -1}).step;
}

void ScheduleCleanup(Db& db, std::string_view run_id) {
  db.Run("INSERT OR REPLACE INTO cleanups (run_id) VALUES (?)", run_id);
}

std::vector<CleanupRow> ListCleanups(Db& db) {
  return db.All<CleanupRow>("SELECT id, run_id FROM cleanups ORDER BY id");
}

void FinishCleanup(Db& db, int64_t id) { db.Run("DELETE FROM cleanups WHERE id = ?", id); }

}  // namespace runctl::store
