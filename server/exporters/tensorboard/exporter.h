#ifndef RUNCTL_SERVER_EXPORTERS_TENSORBOARD_EXPORTER_H_
#define RUNCTL_SERVER_EXPORTERS_TENSORBOARD_EXPORTER_H_

#include <cstdint>
#include <map>

#include "absl/status/statusor.h"
#include "server/coordinator/coordinator.h"
#include "server/exporters/tensorboard/board.h"

namespace runctl::server {

// Keeps the runs' event files current. They derive from the database alone, so whatever a crash or
// a full disk cuts short is written again.
class TensorBoardExporter {
 public:
  explicit TensorBoardExporter(Coordinator& coordinator) : coordinator_(coordinator) {}

  // Gives each run that is behind one turn. Returns whether all have caught up.
  absl::StatusOr<bool> Pass();

 private:
  Coordinator& coordinator_;
  // By the run's key.
  std::map<int64_t, Board> boards_;
};

}  // namespace runctl::server

#endif  // RUNCTL_SERVER_EXPORTERS_TENSORBOARD_EXPORTER_H_
