#include "server/exporters/tensorboard/exporter.h"

#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "server/store/checkpoints.h"
#include "server/store/db.h"
#include "server/store/exports.h"
#include "server/store/runs.h"

namespace runctl::server {

absl::StatusOr<bool> TensorBoardExporter::Pass() {
  std::vector<store::ExportRow> notes;
  ABSL_RETURN_IF_ERROR(coordinator_.store().Read([&](store::Db& db) {
    notes = store::ListExports(db);
    return absl::OkStatus();
  }));
  std::map<int64_t, Board> going_on;
  std::vector<int64_t> finished;
  absl::Status result;
  bool caught_up = true;
  for (const store::ExportRow& note : notes) {
    Board& board = boards_.try_emplace(note.run, coordinator_, note.run).first->second;
    absl::StatusOr<bool> complete = board.Advance();
    const bool at_rest =
        board.run().state != v1::RUN_STATE_RUNNING && board.run().state != v1::RUN_STATE_FINISHING;
    if (complete.value_or(false) && at_rest) {
      if (const absl::Status synced = board.Sync(); synced.ok())
        finished.push_back(note.id);
      else
        result.Update(synced);
    } else if (complete.ok()) {
      going_on.insert(boards_.extract(note.run));
    }
    // The run or its folder was deleted.
    if (!absl::IsNotFound(complete.status())) result.Update(complete.status());
    caught_up = caught_up && complete.value_or(true);
  }
  result.Update(coordinator_.store().Write([&](store::Db& db) {
    for (const int64_t id : finished) store::FinishExport(db, id);
    // Writing may have made a deleted run's folder again.
    for (const auto& [key, board] : boards_) {
      if (!board.run().id.empty() && !store::RunByKey(db, key))
        store::ScheduleSweep(db, board.run().id);
    }
    return absl::OkStatus();
  }));
  boards_ = std::move(going_on);
  if (!result.ok()) return result;
  return caught_up;
}

}  // namespace runctl::server
