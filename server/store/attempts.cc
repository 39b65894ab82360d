#include "server/store/attempts.h"

// In the order of AttemptRow::Columns.
#define ATTEMPT_COLUMNS                                                                     \
  "run, number, request, worker, start_step, started_at, sequence, outcome, pid, listens, " \
  "intent, failure, after_stop, first_failure, build, saved_step, unconfirmed"

namespace runctl::store {

void InsertAttempt(Db& db, const AttemptRow& attempt) {
  db.Run("INSERT INTO attempts (" ATTEMPT_COLUMNS
         ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
         attempt);
}

void SetSequence(Db& db, int64_t run, int number, int64_t sequence) {
  db.Run("UPDATE attempts SET sequence = ?, unconfirmed = 0 WHERE run = ? AND number = ?", sequence,
         run, number);
}

void DoubtLiveAttempts(Db& db) {
  db.Run("UPDATE attempts INDEXED BY live_attempts SET unconfirmed = 1 WHERE ended_at IS NULL");
}

void UpdateAttempt(Db& db, const AttemptRow& attempt) {
  db.Run(
      "UPDATE attempts SET (pid, listens, intent, failure, after_stop, first_failure, build, "
      "saved_step) = "
      "(?9, ?, ?, ?, ?, ?, ?, ?) WHERE run = ?1 AND number = ?2",
      attempt);
}

void CloseAttempt(Db& db, int64_t run, int number, absl::Time now, std::string_view outcome) {
  db.Run("UPDATE attempts SET ended_at = ?, outcome = ? WHERE run = ? AND number = ?", now, outcome,
         run, number);
}

std::optional<AttemptRow> FindAttempt(Db& db, int64_t run, int number) {
  return db.One<AttemptRow>("SELECT " ATTEMPT_COLUMNS " FROM attempts WHERE run = ? AND number = ?",
                            run, number);
}

std::optional<AttemptRow> LiveAttemptByRequest(Db& db, std::string_view request) {
  return db.One<AttemptRow>(
      "SELECT " ATTEMPT_COLUMNS " FROM attempts WHERE request = ? AND ended_at IS NULL", request);
}

std::vector<AttemptRow> LiveAttempts(Db& db) {
  return db.All<AttemptRow>("SELECT " ATTEMPT_COLUMNS
                            " FROM attempts INDEXED BY live_attempts WHERE ended_at IS NULL");
}

}  // namespace runctl::store
