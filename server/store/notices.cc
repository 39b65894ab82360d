#include "server/store/notices.h"

namespace runctl::store {

void AddNotice(Db& db, const NoticeRow& notice) {
  if (notice.event == v1::Webhook::EVENT_BEST)
    db.Run("DELETE FROM notices WHERE webhook = ? AND run_id = ? AND event = ?", notice.webhook,
           notice.run_id, notice.event);
  db.Run("INSERT INTO notices (webhook, run_id, event, time, run) VALUES (?2, ?, ?, ?, ?)", notice);
}

std::optional<NoticeRow> OldestNotice(Db& db, std::string_view webhook) {
  return db.One<NoticeRow>(
      "SELECT id, webhook, run_id, event, time, run FROM notices WHERE webhook = ? ORDER BY id "
      "LIMIT 1",
      webhook);
}

void DeleteNotice(Db& db, int64_t id) { db.Run("DELETE FROM notices WHERE id = ?", id); }

void DeleteNoticesExceptFor(Db& db, const std::set<std::string>& webhooks) {
  for (const std::string& webhook : db.All<std::string>("SELECT DISTINCT webhook FROM notices")) {
    if (!webhooks.contains(webhook)) db.Run("DELETE FROM notices WHERE webhook = ?", webhook);
  }
}

int64_t CountNotices(Db& db) { return db.Integer("SELECT count(*) FROM notices"); }

}  // namespace runctl::store
