#include "worker/group/cores.h"

#include <sched.h>

#include "worker/group/variables.h"

namespace runctl::worker {

void KeepToOwnCore(const v1::TrainSpec& train) {
  cpu_set_t cores;
  if (train.threads() != 1 || sched_getaffinity(0, sizeof(cores), &cores) != 0 ||
      CPU_COUNT(&cores) != IntegerVariable("LOCAL_WORLD_SIZE"))
    return;
  const int own = IntegerVariable("LOCAL_RANK");
  for (int core = 0, seen = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &cores) && seen++ != own) CPU_CLR(core, &cores);
  }
  sched_setaffinity(0, sizeof(cores), &cores);
}

}  // namespace runctl::worker
