// Which cores a group's ranks run on. Failure here only costs speed.

#ifndef RUNCTL_WORKER_GROUP_CORES_H_
#define RUNCTL_WORKER_GROUP_CORES_H_

#include <thread>

#include "runctl/v1/spec.pb.h"

namespace runctl::worker {

// Where a worker's one-thread ranks are as many as its cores, binds the calling thread, and those
// that it starts, to this rank's. With no core to spare the kernel heaps several ranks' sums on
// one, and all wait for that rank.
void KeepToOwnCore(const v1::TrainSpec& train);

// Does the same. If the cores are two, the ranks also swap them every few milliseconds, with all
// the threads that are bound by now, for as long as the result lives. A group goes at the pace of
// its slowest rank, and this gives both the mean speed of cores that differ, as those of shared
// machines do. Among many cores a turn on each would outlast a step, and lead away from the memory.
[[nodiscard]] std::jthread TakeTurnsOnCores(const v1::TrainSpec& train);

}  // namespace runctl::worker

#endif  // RUNCTL_WORKER_GROUP_CORES_H_
