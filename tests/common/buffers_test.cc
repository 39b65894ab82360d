#include <random>

#include "common/outbox.h"
#include "common/run_log.h"
#include "tests/support/temp_dir.h"

namespace runctl::test {
namespace {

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
  const TempDir dir;
  Outbox outbox(100, dir.path());
  EXPECT_LT(Exercise(outbox), 150);
  EXPECT_THAT(ListFolder(dir.path()), testing::IsEmpty());
}

TEST(OutboxTest, LosesNothingIfTheDiskRefuses) {
  const TempDir dir;
  Outbox outbox(100, dir.Write("file", "") + "/spill");
  EXPECT_GT(Exercise(outbox), 1000);
}

TEST(RunLogTest, TheFileStopsAtItsLimitButTheTailDoesNot) {
  const TempDir dir;
  RunLog log(dir / "logs/1.log", /*limit=*/10);
  for (int line = 1; line <= 20; ++line) log.Append(absl::StrCat("line", line, "\n"));
  log.Append("\x1b[0m");
  EXPECT_EQ(Must(ReadFile(dir / "logs/1.log")),
            "line1\nline\n[the log passed its limit of 10 B; the rest is left out]\n");
  EXPECT_EQ(log.Tail(),
            "line9\nline10\nline11\nline12\nline13\nline14\nline15\nline16\nline17\nline18\n"
            "line19\nline20");
}

}  // namespace
}  // namespace runctl::test
