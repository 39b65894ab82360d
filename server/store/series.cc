#include "server/store/series.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "common/text.h"

namespace runctl::store {
namespace {

// About 900 bytes: small enough to rewrite on each append, and to fill pages well.
constexpr size_t kChunkPoints = 128;

std::optional<int64_t> FindSeries(Db& db, const SeriesKey& key) {
  return db.One<int64_t>("SELECT id FROM series WHERE run = ? AND superseded = ? AND name = ?",
                         key.run, key.superseded, key.name);
}

std::vector<Point> DecodeChunks(Db& db, const std::vector<Blob>& chunks) {
  std::vector<Point> points;
  for (const Blob& chunk : chunks) {
    if (!DecodePoints(chunk.bytes, points)) {
      db.Fail(absl::DataLossError("the database holds damaged points"));
    }
  }
  return points;
}

std::vector<Point> LastChunk(Db& db, std::optional<int64_t> series) {
  return DecodeChunks(
      db, db.All<Blob>("SELECT points FROM chunks WHERE series = ? ORDER BY last_step DESC LIMIT 1",
                       series));
}

std::vector<Point> ChunksAfter(Db& db, std::optional<int64_t> series, int64_t step, size_t chunks) {
  return DecodeChunks(
      db, db.All<Blob>(
              "SELECT points FROM chunks WHERE series = ? AND last_step > ? ORDER BY last_step "
              "LIMIT ?",
              series, step, chunks));
}

// Replaces the chunks that end after `step` with `points`.
void ReplaceChunks(Db& db, std::optional<int64_t> series, int64_t step,
                   std::span<const Point> points) {
  db.Run("DELETE FROM chunks WHERE series = ? AND last_step > ?", series, step);
  while (!points.empty()) {
    const std::span<const Point> chunk = points.first(std::min(points.size(), kChunkPoints));
    db.Run("INSERT INTO chunks (series, last_step, points) VALUES (?, ?, ?)", series,
           chunk.back().step, Blob{EncodePoints(chunk)});
    points = points.subspan(chunk.size());
  }
}

}  // namespace

absl::Status AppendPoints(Db& db, const SeriesKey& key, std::span<const Point> points) {
  if (points.empty()) return absl::OkStatus();
  std::optional<int64_t> series = FindSeries(db, key);
  if (!series) {
    series =
        db.One<int64_t>("INSERT INTO series (run, superseded, name) VALUES (?, ?, ?) RETURNING id",
                        key.run, key.superseded, key.name);
  }
  std::vector<Point> tail = LastChunk(db, series);
  int64_t last_step = tail.empty() ? -1 : tail.back().step;
  if (tail.size() >= kChunkPoints) tail.clear();
  for (const Point& point : points) {
    if (point.step <= last_step || point.step > kMaxStep) {
      return absl::InvalidArgumentError(absl::StrCat("series ", Quote(key.name), ": step ",
                                                     point.step, " must be from ", last_step + 1,
                                                     " to ", kMaxStep));
    }
    last_step = point.step;
    tail.push_back(point);
  }
  ReplaceChunks(db, series, tail.front().step - 1, tail);
  return absl::OkStatus();
}

std::vector<Point> PointsAfter(Db& db, const SeriesKey& key, int64_t step, size_t at_least) {
  // Every chunk but the last is full, and the first may be mostly before `step`.
  std::vector<Point> points =
      ChunksAfter(db, FindSeries(db, key), step, (at_least / kChunkPoints) + 2);
  std::erase_if(points, [&](const Point& point) { return point.step <= step; });
  return points;
}

std::optional<Point> LastPoint(Db& db, const SeriesKey& key) {
  const std::vector<Point> tail = LastChunk(db, FindSeries(db, key));
  if (tail.empty()) return std::nullopt;
  return tail.back();
}

std::vector<std::string> ListSeries(Db& db, int64_t run, std::string_view prefix) {
  return db.All<std::string>(
      "SELECT name FROM series WHERE run = ?1 AND superseded = 0 AND substr(name, 1, length(?2)) = "
      "?2 "
      "AND EXISTS (SELECT * FROM chunks WHERE chunks.series = series.id) ORDER BY name",
      run, prefix);
}

int64_t CountSeries(Db& db, int64_t run) {
  return db.Integer("SELECT count(*) FROM series WHERE run = ? AND superseded = 0", run);
}

bool SeriesExists(Db& db, const SeriesKey& key) { return FindSeries(db, key).has_value(); }

bool TruncateSeries(Db& db, int64_t run, std::string_view prefix, int64_t step) {
  bool removed = false;
  for (const int64_t series :
       db.All<int64_t>("SELECT id FROM series WHERE run = ?1 AND superseded = 0 "
                       "AND substr(name, 1, length(?2)) = ?2",
                       run, prefix)) {
    std::vector<Point> kept = ChunksAfter(db, series, step, 1);
    removed = removed || !kept.empty();
    std::erase_if(kept, [&](const Point& point) { return point.step > step; });
    ReplaceChunks(db, series, step, kept);
  }
  return removed;
}

void DeleteSeries(Db& db, const SeriesKey& key) {
  db.Run("DELETE FROM series WHERE id = ?", FindSeries(db, key));
}

}  // namespace runctl::store
