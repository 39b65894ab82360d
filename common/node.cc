#include "common/node.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>
#include <vector>

#include "absl/status/status_macros.h"
#include "common/connection.h"
#include "common/log.h"
#include "common/process.h"
#include "common/signals.h"
#include "common/unicode.h"
#include "common/unique_id.h"

namespace runctl {
namespace {

constexpr absl::Duration kFirstPause = absl::Milliseconds(20);
constexpr absl::Duration kLongestPause = absl::Milliseconds(330);

}  // namespace

v1::Node ThisNode() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  v1::Node node;
  node.set_id(UniqueId());
  node.set_name(absl::StrCat(PrintableLine(host.data()), ":", getpid()));
  return node;
}

absl::Duration Backoff::Failed(const absl::Status& status) {
  if (pause_ == absl::ZeroDuration()) Log("waiting for the server: ", status.message());
  pause_ = std::clamp(2 * pause_, kFirstPause, kLongestPause);
  return pause_;
}

void Backoff::Succeeded() {
  if (pause_ != absl::ZeroDuration()) Log("the server answers");
  pause_ = absl::ZeroDuration();
}

absl::Status RetryUntilShutdown(absl::FunctionRef<absl::Status()> call) {
  Backoff backoff;
  while (true) {
    const absl::Status status = call();
    if (!IsTransient(status)) backoff.Succeeded();
    if (!IsTransient(status) || ShutdownRequested()) return status;
    WaitForShutdown(backoff.Failed(status));
  }
}

absl::Status CheckSharedDir(const std::string& path) {
  if (Exists(path)) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      path, " does not exist here; every daemon must see the server's artifacts directory"));
}

absl::Status RunNode(const ConnectionOptions& options, const std::vector<NodeLoop>& loops) {
  HandleShutdownSignals();
  ProgramPath();  // Remembered now, before an upgrade can replace the file.
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Connection> connection, Connection::Create(options));
  const v1::Node node = ThisNode();
  std::vector<absl::Status> results(loops.size());
  std::vector<std::jthread> threads;
  threads.reserve(loops.size());
  for (size_t i = 0; i < loops.size(); ++i) {
    threads.emplace_back([&, i] {
      results[i] = loops[i](*connection, node);
      RequestShutdown();
    });
  }
  WaitForShutdown();
  connection->Interrupt();
  threads.clear();

  absl::Status first_error;
  for (const absl::Status& result : results) first_error.Update(result);
  return first_error;
}

}  // namespace runctl
