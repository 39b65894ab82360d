#include "server/store/instance.h"

namespace runctl::store {

Instance LoadInstance(Db& db) {
  return db.One<Instance>("SELECT id, artifacts FROM instance").value_or(Instance());
}

void RememberArtifacts(Db& db, std::string_view path) {
  db.Run("UPDATE instance SET artifacts = ?", path);
}

}  // namespace runctl::store
