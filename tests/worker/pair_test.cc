#include "worker/group/pair.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "ATen/Context.h"
#include "ATen/ops/randn.h"
#include "ATen/ops/zeros.h"

namespace runctl::worker {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class PairTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(first_->Connect(second_->address()).ok());
    ASSERT_TRUE(second_->Connect(first_->address()).ok());
  }

  // From nothing to several slots, with a size that fills one exactly.
  static std::vector<at::Tensor> RandomTensors(int seed) {
    at::manual_seed(seed);
    std::vector<at::Tensor> tensors;
    for (const at::ScalarType type : {at::kFloat, at::kDouble, at::kBFloat16, at::kLong}) {
      for (const int64_t size : {0, 1, 1 << 18, 700'001})
        tensors.push_back(at::randn({size}).mul(100).to(type));
    }
    return tensors;
  }

  std::unique_ptr<Pair> first_ = std::make_unique<Pair>(Pair::Create().value());
  std::unique_ptr<Pair> second_ = std::make_unique<Pair>(Pair::Create().value());
};

TEST_F(PairTest, BothEndsGetTheExactSum) {
  const std::vector<at::Tensor> ours = RandomTensors(1);
  const std::vector<at::Tensor> theirs = RandomTensors(2);
  std::vector<at::Tensor> sums = RandomTensors(1);
  for (size_t i = 0; i < sums.size(); ++i) sums[i].add_(theirs[i]);
  std::jthread other([&] {
    for (const at::Tensor& tensor : theirs) second_->Sum(tensor);
  });
  for (const at::Tensor& tensor : ours) first_->Sum(tensor);
  other.join();
  for (size_t i = 0; i < sums.size(); ++i) {
    EXPECT_TRUE(ours[i].equal(sums[i])) << i;
    EXPECT_TRUE(theirs[i].equal(sums[i])) << i;
  }
}

TEST_F(PairTest, ABroadcastChangesTheReceiverAlone) {
  const std::vector<at::Tensor> sent = RandomTensors(1);
  const std::vector<at::Tensor> received = RandomTensors(2);
  std::jthread other([&] {
    for (const at::Tensor& tensor : received) second_->Broadcast(tensor, /*sending=*/false);
  });
  for (const at::Tensor& tensor : sent) first_->Broadcast(tensor, /*sending=*/true);
  other.join();
  const std::vector<at::Tensor> expected = RandomTensors(1);
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_TRUE(sent[i].equal(expected[i])) << i;
    EXPECT_TRUE(received[i].equal(expected[i])) << i;
  }
}

TEST_F(PairTest, BothEndsRefuseSizesThatDiffer) {
  const std::jthread other([&] {
    EXPECT_THAT([&] { second_->Sum(at::zeros({3})); },
                ThrowsMessage<std::runtime_error>(HasSubstr("12 bytes to share, and the other 8")));
  });
  EXPECT_THAT([&] { first_->Sum(at::zeros({2})); },
              ThrowsMessage<std::runtime_error>(HasSubstr("8 bytes to share, and the other 12")));
}

TEST_F(PairTest, AnEndThatIsGoneIsAnErrorAndCannotBeReached) {
  Pair third = Pair::Create().value();
  const std::string address = second_->address();
  second_.reset();
  EXPECT_THAT([&] { first_->Sum(at::zeros({2})); },
              ThrowsMessage<std::runtime_error>(HasSubstr("is gone")));
  EXPECT_FALSE(third.Connect(address).ok());
}

}  // namespace
}  // namespace runctl::worker
