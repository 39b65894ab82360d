#include "server/store/store.h"

#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <random>
#include <thread>

#include "server/store/migrations.h"
#include "server/store/runs.h"
#include "server/store/series.h"
#include "tests/support/spec.h"
#include "tests/support/temp_dir.h"

namespace runctl::store {
namespace {

using test::FailsWith;
using test::IsRefused;
using test::Must;

std::vector<Point> Ramp(int64_t first, int64_t last) {
  std::vector<Point> points;
  for (int64_t step = first; step <= last; ++step) {
    points.push_back({.step = step, .time_ms = step, .value = 1.0F / static_cast<float>(step)});
  }
  return points;
}

auto Bits(const std::vector<Point>& points) {
  std::vector<std::tuple<int64_t, int64_t, uint64_t>> bits;
  bits.reserve(points.size());
  for (const Point& point : points) {
    bits.emplace_back(point.step, point.time_ms, std::bit_cast<uint64_t>(point.value));
  }
  return bits;
}

class StoreTest : public testing::Test {
 protected:
  void Change(absl::FunctionRef<void(Db&)> work) {
    Must(store_->Write([&](Db& db) {
      work(db);
      return absl::OkStatus();
    }));
  }

  RunRow AddRun(const std::string& id, const std::string& name = "run") {
    RunRow run;
    Change([&](Db& db) {
      run = InsertRun(db, id, test::Spec({"name=" + name}), "", absl::UnixEpoch());
    });
    return run;
  }

  absl::Status Append(const SeriesKey& key, const std::vector<Point>& points) {
    return store_->Write([&](Db& db) { return AppendPoints(db, key, points); });
  }

  std::vector<Point> History(const SeriesKey& key) {
    std::vector<Point> points;
    Must(store_->Read([&](Db& db) {
      points = PointsAfter(db, key, -1, 1'000'000);
      return absl::OkStatus();
    }));
    return points;
  }

  test::TempDir dir_;
  std::unique_ptr<Store> store_ = Must(Store::Open(dir_ / "db"));
};

TEST_F(StoreTest, CommitsAreFullySynced) {
  Change([](Db& db) {
    EXPECT_EQ(db.One<std::string>("PRAGMA journal_mode"), "wal");
    EXPECT_EQ(db.Integer("PRAGMA synchronous"), 2);
  });
}

TEST_F(StoreTest, AFailedStatementUndoesItsWholeTransaction) {
  const SeriesKey key = {.run = AddRun("a").key, .name = "x"};
  EXPECT_THAT(store_->Write([&](Db& db) {
    Must(AppendPoints(db, key, Ramp(1, 3)));
    db.Run("DELETE FROM no_such_table");
    return absl::OkStatus();
  }),
              FailsWith(absl::StatusCode::kInternal, "no such table"));
  EXPECT_THAT(History(key), testing::IsEmpty());
}

TEST_F(StoreTest, ReadersAndRefusedWritesNeverDisturbWriters) {
  constexpr int kBatches = 40;
  std::atomic<int> writing = 4;
  std::vector<SeriesKey> keys;
  for (const char* id : {"a", "b", "c", "d"}) keys.push_back({.run = AddRun(id).key, .name = "x"});
  std::vector<std::jthread> threads;
  for (const SeriesKey& key : keys) {
    threads.emplace_back([&] {
      for (int64_t batch = 0; batch < kBatches; ++batch) {
        const std::vector<Point> points = Ramp((10 * batch) + 1, (10 * batch) + 10);
        EXPECT_EQ(Append(key, points), absl::OkStatus());
        EXPECT_THAT(Append(key, points), IsRefused("must be from"));
      }
      --writing;
    });
    threads.emplace_back([&] {
      while (writing > 0) EXPECT_EQ(History(key).size() % 10, 0);
    });
  }
  threads.clear();
  for (const SeriesKey& key : keys)
    EXPECT_EQ(Bits(History(key)), Bits(Ramp(1, int64_t{10} * kBatches)));
}

TEST_F(StoreTest, RandomAppendsAndTruncationsMatchAPlainList) {
  const SeriesKey key = {.run = AddRun("a").key, .name = "x"};
  const std::array<double, 7> special = {NAN, HUGE_VAL, -HUGE_VAL, -0.0, 0.0, 0.1, 0.375};
  std::mt19937_64 random(1);
  std::vector<Point> expected;
  for (int round = 0; round < 60; ++round) {
    int64_t step = expected.empty() ? -1 : expected.back().step;
    std::vector<Point> points(random() % 300);
    for (Point& point : points) {
      step += 1 + static_cast<int64_t>(random() % 3);
      point = {
          .step = step,
          .time_ms = static_cast<int64_t>(random()),
          .value = random() % 2 == 0 ? special[random() % 7] : std::bit_cast<double>(random())};
    }
    Must(Append(key, points));
    expected.insert(expected.end(), points.begin(), points.end());
    if (random() % 3 == 0) {
      const int64_t cut = step - static_cast<int64_t>(random() % 900);
      Change([&](Db& db) { TruncateSeries(db, key.run, "", cut); });
      std::erase_if(expected, [&](const Point& point) { return point.step > cut; });
    }
    ASSERT_EQ(Bits(History(key)), Bits(expected)) << "round " << round;
  }
}

TEST_F(StoreTest, AnAppendWritesAsManyRowsAtAnyHistoryLength) {
  const int64_t run = AddRun("a").key;
  const auto rows_written = [&](const char* name, int64_t length) {
    const SeriesKey key = {.run = run, .name = name};
    Must(Append(key, Ramp(1, length)));
    int64_t rows = 0;
    Change([&](Db& db) {
      rows = -db.TotalChanges();
      Must(AppendPoints(db, key, Ramp(length + 1, length + 10)));
      rows += db.TotalChanges();
    });
    return rows;
  };
  EXPECT_EQ(rows_written("short", 5), rows_written("long", 128'005));
}

TEST(PointCodecTest, BytesThatAreCutShortAreRefused) {
  const std::string bytes = EncodePoints(Ramp(1, 3));
  std::vector<Point> points;
  EXPECT_EQ(bytes.size(), 18);
  EXPECT_FALSE(DecodePoints(std::string_view(bytes).substr(0, 17), points));
}

TEST_F(StoreTest, TakenNamesAreNumbered) {
  const std::string name = "it's; DROP TABLE runs";
  EXPECT_EQ(AddRun("0", name).name, name);
  for (int i = 2; i <= 9; ++i)
    EXPECT_EQ(AddRun(absl::StrCat(i), name).name, absl::StrCat(name, "-", i));
}

TEST_F(StoreTest, ANameOutranksAnIdAndAPrefixMustBeUnique) {
  AddRun("ab12", "first");
  AddRun("ab34", "ab12");
  Change([](Db& db) {
    EXPECT_EQ(Must(ResolveRun(db, "ab12")).id, "ab34");
    EXPECT_EQ(Must(ResolveRun(db, "ab1")).id, "ab12");
    EXPECT_THAT(ResolveRun(db, "ab"), IsRefused("several ids"));
    EXPECT_THAT(ResolveRun(db, "a%"), FailsWith(absl::StatusCode::kNotFound, "no run"));
  });
}

TEST_F(StoreTest, AMigrationRunsOnceAndItsResultIsTooNewForThisRelease) {
  AddRun("a");
  std::vector<const char*> future(Migrations().begin(), Migrations().end());
  future.push_back("ALTER TABLE runs ADD COLUMN colour INTEGER NOT NULL DEFAULT 7");
  Change([&](Db& db) {
    Migrate(db, future);
    Migrate(db, future);
    EXPECT_EQ(db.Integer("SELECT colour FROM runs WHERE id = 'a'"), 7);
  });
  store_.reset();
  EXPECT_THAT(Store::Open(dir_ / "db"),
              FailsWith(absl::StatusCode::kFailedPrecondition, "upgrade runctl"));
}

TEST_F(StoreTest, AnotherProgramsDatabaseIsRefused) {
  Must(Db::Open(dir_ / "other", Db::Mode::kReadWrite))->RunScript("CREATE TABLE photos (id)");
  EXPECT_THAT(Store::Open(dir_ / "other"),
              FailsWith(absl::StatusCode::kFailedPrecondition, "not a runctl database"));
}

}  // namespace
}  // namespace runctl::store
