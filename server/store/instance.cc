#include "server/store/instance.h"

namespace runctl::store {

Instance LoadInstance(Db& db) {
  return db.One<Instance>("SELECT id, artifacts, restored FROM instance").value_or(Instance());
}

void SetRestored(Db& db, bool restored) { db.Run("UPDATE instance SET restored = ?", restored); }

void RememberArtifacts(Db& db, std::string_view path) {
  db.Run("UPDATE instance SET artifacts = ?", path);
}

}  // namespace runctl::store
