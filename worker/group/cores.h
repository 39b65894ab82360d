#ifndef RUNCTL_WORKER_GROUP_CORES_H_
#define RUNCTL_WORKER_GROUP_CORES_H_

#include "runctl/v1/spec.pb.h"

namespace runctl::worker {

// Where a worker's one-thread ranks are as many as its cores, binds the calling thread, and those
// that it starts, to this rank's. With no core to spare the kernel heaps several ranks' sums on
// one, and all wait for that rank. Failure only costs speed.
void KeepToOwnCore(const v1::TrainSpec& train);

}  // namespace runctl::worker

#endif  // RUNCTL_WORKER_GROUP_CORES_H_
