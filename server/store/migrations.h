// The schema, as numbered migrations. A released migration never changes: add another.

#ifndef RUNCTL_SERVER_STORE_MIGRATIONS_H_
#define RUNCTL_SERVER_STORE_MIGRATIONS_H_

#include <span>
#include <string>

#include "absl/status/status.h"
#include "server/store/db.h"

namespace runctl::store {

// Element i takes the database from format version i to i + 1.
std::span<const char* const> Migrations();

// FailedPrecondition if the file belongs to another program or to a newer release. Changes nothing.
absl::Status CheckFormat(Db& db, const std::string& path);

// Runs those of `migrations` that the database lacks. Call it inside a transaction.
void Migrate(Db& db, std::span<const char* const> migrations);

}  // namespace runctl::store

#endif  // RUNCTL_SERVER_STORE_MIGRATIONS_H_
