#ifndef RUNCTL_WORKER_GROUP_PAIR_H_
#define RUNCTL_WORKER_GROUP_PAIR_H_

#include <cstdint>
#include <string>

#include "ATen/core/Tensor.h"
#include "absl/status/statusor.h"
#include "common/files.h"

namespace runctl::worker {

// One end of the collectives between two ranks of one machine. They go through shared memory on the
// calling thread, which saves Gloo's socket copies and its threads' wait for a core.
//
// It is for two alone because a + b has the same bits as Gloo's sum, so it does not matter where an
// attempt's ranks are placed. A sum of three would depend on Gloo's order.
class Pair {
 public:
  static absl::StatusOr<Pair> Create();

  // For the other end's Connect.
  const std::string& address() const { return address_; }
  absl::Status Connect(const std::string& other_address);

  // In place, on contiguous tensors. They throw if the other end is gone, or has another size.
  void Sum(const at::Tensor& tensor);
  void Broadcast(const at::Tensor& tensor, bool sending);

 private:
  Pair() = default;

  // This turn's place for `piece` in the slots of either end.
  at::Tensor Slot(const at::Tensor& slots, const at::Tensor& piece) const;
  // Returns when both ends have called it.
  void Meet(const at::Tensor& whole);

  std::string address_;
  Fd memory_;
  // Holding the reading end of the own pipe too rules out a SIGPIPE.
  Fd bell_;
  Fd bell_reader_;
  Fd other_bell_;
  // Each end writes to its two slots by turns. The other has read one by the next meeting.
  at::Tensor slots_;
  at::Tensor other_slots_;
  int64_t turn_ = 0;
};

}  // namespace runctl::worker

#endif  // RUNCTL_WORKER_GROUP_PAIR_H_
