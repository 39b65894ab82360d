#include "worker/group/cores.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "common/files.h"
#include "worker/group/variables.h"

namespace runctl::worker {
namespace {

// Long enough for refilling the caches to cost about 1%.
using Turns = std::chrono::duration<int64_t, std::centi>;

// A core for each of the worker's ranks, from this one's on. Empty if they are not to be bound.
std::vector<cpu_set_t> CoresOfRanks(const v1::TrainSpec& train) {
  cpu_set_t allowed;
  const int ranks = IntegerVariable("LOCAL_WORLD_SIZE");
  if (train.threads() != 1 || sched_getaffinity(0, sizeof(allowed), &allowed) != 0 ||
      CPU_COUNT(&allowed) != ranks)
    return {};
  std::vector<cpu_set_t> cores(ranks);
  for (int core = 0, place = ranks - IntegerVariable("LOCAL_RANK"); core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) CPU_SET(core, &cores[place++ % ranks]);
  }
  return cores;
}

std::vector<pid_t> ThreadsBoundTo(const cpu_set_t& core) {
  std::vector<pid_t> threads;
  for (const std::string& name : ListFolder("/proc/self/task")) {
    pid_t thread = 0;
    cpu_set_t allowed;
    if (absl::SimpleAtoi(name, &thread) &&
        sched_getaffinity(thread, sizeof(allowed), &allowed) == 0 && CPU_EQUAL(&allowed, &core))
      threads.push_back(thread);
  }
  return threads;
}

// The id of a thread that has ended may become another process's.
bool HasEnded(pid_t thread) { return syscall(SYS_tgkill, getpid(), thread, 0) != 0; }

}  // namespace

void KeepToOwnCore(const v1::TrainSpec& train) {
  const std::vector<cpu_set_t> cores = CoresOfRanks(train);
  if (!cores.empty()) sched_setaffinity(0, sizeof(cpu_set_t), cores.data());
}

std::jthread TakeTurnsOnCores(const v1::TrainSpec& train) {
  const std::vector<cpu_set_t> cores = CoresOfRanks(train);
  KeepToOwnCore(train);
  if (cores.size() != 2) return {};
  return std::jthread(
      [cores, threads = ThreadsBoundTo(cores[0])](const std::stop_token& stop) mutable {
        while (!stop.stop_requested()) {
          // The ranks need no word between them, as they read one machine's clock.
          const auto turn = std::chrono::floor<Turns>(std::chrono::steady_clock::now());
          const cpu_set_t& core = cores[turn.time_since_epoch().count() % 2];
          std::erase_if(threads, HasEnded);
          for (const pid_t thread : threads) sched_setaffinity(thread, sizeof(core), &core);
          std::this_thread::sleep_until(turn + Turns(1));
        }
      });
}

}  // namespace runctl::worker
