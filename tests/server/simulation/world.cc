#include "tests/server/simulation/world.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

namespace runctl::test {

// In memory where possible, because thousands of seeds would mostly wait for fsync.
World::World(uint64_t seed) : dice(seed), server(access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "") {}

void World::DeliverOne() {
  if (in_flight_.empty()) return;
  const auto position = in_flight_.begin() + (Fault(50) ? dice.Below(in_flight_.size()) : 0);
  const Call call = *position;
  in_flight_.erase(position);
  if (Fault(10)) Post(call);
  if (Fault(10)) return;
  call(/*answered=*/!Fault(10));
}

}  // namespace runctl::test
