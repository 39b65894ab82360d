#include <random>

#include "tests/support/temp_dir.h"
#include "worker/outbox.h"
#include "worker/run_log.h"

namespace runctl::worker {
namespace {

using test::Must;

std::string Message(int64_t number) { return absl::StrCat(number, std::string(number % 40, '.')); }

// Pushes and acknowledges in random bursts. Returns the most memory that was in use.
size_t Exercise(Outbox& outbox) {
  std::mt19937 random(1);
  size_t peak = 0;
  for (int round = 0; round < 100; ++round) {
    for (size_t i = random() % 60; i > 0; --i) outbox.Push(Message(outbox.last() + 1));
    peak = std::max(peak, outbox.memory_bytes());
    for (size_t i = round < 99 ? random() % 60 : 10'000;
         i > 0 && outbox.acknowledged() < outbox.last(); --i) {
      const int64_t next = outbox.acknowledged() + 1;
      EXPECT_THAT(outbox.Find(next), testing::Pointee(Message(next)));
      Must(outbox.Acknowledge(next));
    }
  }
  EXPECT_EQ(outbox.memory_bytes(), 0);
  return peak;
}

TEST(OutboxTest, KeepsTheOrderWithinItsMemoryBound) {
  const test::TempDir dir;
  Outbox outbox(100, dir.path());
  EXPECT_LT(Exercise(outbox), 150);
  EXPECT_THAT(ListFolder(dir.path()), testing::IsEmpty());
}

TEST(OutboxTest, LosesNothingIfTheDiskRefuses) {
  const test::TempDir dir;
  Outbox outbox(100, dir.Write("file", "") + "/spill");
  EXPECT_GT(Exercise(outbox), 1000);
}

TEST(RunLogTest, TheFileStopsAtItsLimitButTheTailDoesNot) {
  const test::TempDir dir;
  RunLog log(dir / "logs/1.log", /*limit=*/10);
  for (int line = 1; line <= 20; ++line) log.Append(absl::StrCat("line", line, "\n"));
  log.Append("\x1b[0m");
  EXPECT_EQ(Must(ReadFile(dir / "logs/1.log")),
            "line1\nline\n[the log passed its limit of 10 B; the rest is left out]\n");
  EXPECT_EQ(log.Tail(), "line14\nline15\nline16\nline17\nline18\nline19\nline20\n\\x1b[0m");
}

}  // namespace
}  // namespace runctl::worker
