// A run's newest points wait in one row, its tail, so that a report with a point for each of many
// series writes one page. A tail is a sequence of: a series' id and a size, as varints, and that
// many bytes in the format of point_codec.h.

#ifndef RUNCTL_SERVER_STORE_TAILS_H_
#define RUNCTL_SERVER_STORE_TAILS_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "server/store/db.h"
#include "server/store/point_codec.h"

namespace runctl::store {

// Points on their way to a tail.
class TailPiece {
 public:
  // They follow all that the series has.
  void Add(int64_t series, std::span<const Point> points);

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// Folds the tail if it gets too long.
void AppendToTail(Db& db, int64_t run, const TailPiece& piece);

// Appends those of `series` to `points`.
void ReadTail(Db& db, int64_t run, int64_t series, std::vector<Point>& points);

// Moves all its points to the chunks.
void FoldTail(Db& db, int64_t run);

}  // namespace runctl::store

#endif  // RUNCTL_SERVER_STORE_TAILS_H_
