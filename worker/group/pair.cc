#include "worker/group/pair.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <stdexcept>
#include <utility>
#include <vector>

#include "ATen/ops/from_file.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "ml/runtime.h"

namespace runctl::worker {
namespace {

constexpr int64_t kSlotBytes = int64_t{1} << 20;

// By which the user's other processes can open it. Nothing is left behind when they are killed.
std::string PathOfDescriptor(const Fd& file) {
  return std::filesystem::canonical("/proc/self/fd") / absl::StrCat(file.get());
}

at::Tensor MapSlots(const std::string& path) {
  return at::from_file(path, /*shared=*/true, 2 * kSlotBytes, at::kByte);
}

std::vector<at::Tensor> SlotSizedPieces(const at::Tensor& tensor) {
  return tensor.view(-1).split(kSlotBytes / tensor.element_size());
}

}  // namespace

absl::StatusOr<Pair> Pair::Create() {
  Pair pair;
  pair.memory_ = Fd(memfd_create("runctl-pair", MFD_CLOEXEC));
  std::array<int, 2> ends{};
  if (!pair.memory_.valid() || pipe2(ends.data(), O_CLOEXEC) != 0)
    return FileError("create", "shared memory");
  pair.bell_reader_ = Fd(ends[0]);
  pair.bell_ = Fd(ends[1]);
  ABSL_RETURN_IF_ERROR(ml::CatchExceptions([&] {
    const std::string memory = PathOfDescriptor(pair.memory_);
    pair.slots_ = MapSlots(memory);
    pair.address_ = absl::StrCat(memory, " ", PathOfDescriptor(pair.bell_reader_));
    return absl::OkStatus();
  }));
  return pair;
}

absl::Status Pair::Connect(const std::string& other_address) {
  const std::pair<std::string, std::string> paths = absl::StrSplit(other_address, ' ');
  ABSL_ASSIGN_OR_RETURN(other_bell_, OpenFile(paths.second, O_RDONLY));
  return ml::CatchExceptions([&] {
    other_slots_ = MapSlots(paths.first);
    return absl::OkStatus();
  });
}

void Pair::Sum(const at::Tensor& tensor) {
  for (const at::Tensor& piece : SlotSizedPieces(tensor)) {
    ++turn_;
    Slot(slots_, piece).copy_(piece);
    Meet(tensor);
    piece.add_(Slot(other_slots_, piece));
  }
}

void Pair::Broadcast(const at::Tensor& tensor, bool sending) {
  for (const at::Tensor& piece : SlotSizedPieces(tensor)) {
    ++turn_;
    if (sending) Slot(slots_, piece).copy_(piece);
    Meet(tensor);
    if (!sending) piece.copy_(Slot(other_slots_, piece));
  }
}

at::Tensor Pair::Slot(const at::Tensor& slots, const at::Tensor& piece) const {
  return slots.narrow(0, (turn_ % 2) * kSlotBytes, piece.numel() * piece.element_size())
      .view(piece.scalar_type());
}

void Pair::Meet(const at::Tensor& whole) {
  const size_t own_bytes = whole.nbytes();
  size_t other_bytes = 0;
  // A pipe never splits so short a message.
  if (TEMP_FAILURE_RETRY(write(bell_.get(), &own_bytes, sizeof own_bytes)) <= 0 ||
      TEMP_FAILURE_RETRY(read(other_bell_.get(), &other_bytes, sizeof other_bytes)) <= 0)
    throw std::runtime_error("the other replica is gone");
  if (own_bytes != other_bytes) {
    throw std::runtime_error(absl::StrCat("this replica has ", own_bytes,
                                          " bytes to share, and the other ", other_bytes));
  }
}

}  // namespace runctl::worker
