#include "ml/models/conv_block.h"

#include <gtest/gtest.h>

#include <array>
#include <vector>

#include "ATen/Context.h"
#include "ATen/Parallel.h"
#include "ATen/ops/conv2d.h"
#include "ATen/ops/max_pool2d.h"
#include "ATen/ops/randn.h"
#include "torch/csrc/autograd/autograd.h"

namespace runctl::ml {
namespace {

using Tensors = std::vector<at::Tensor>;

// The channels take every width of strip, and odd sides leave a row or a column unpooled.
TEST(ConvBlockTest, HasTheFirstAndSecondGradientsOfThePlainLayers) {
  at::set_num_threads(1);
  at::manual_seed(0);
  const auto random = [](at::IntArrayRef shape) {
    return at::randn(shape).mul(0.3).set_requires_grad(true);
  };
  for (const auto [channels, height, width] :
       std::vector<std::array<int64_t, 3>>{{1, 8, 8}, {3, 2, 5}, {15, 7, 6}, {32, 4, 3}}) {
    const Tensors leaves = {random({3, channels, height, width}), random({5, channels, 3, 3}),
                            random({5})};
    const at::Tensor own =
        ConvBlock(leaves[0], {.weight = leaves[1], .bias = leaves[2]}, nullptr, Phase::kTraining);
    const at::Tensor plain =
        at::max_pool2d(at::conv2d(leaves[0], leaves[1], leaves[2], 1, 1).relu(), 2);
    ASSERT_TRUE(own.equal(plain));
    ASSERT_NE(own.grad_fn()->name().find("SparseBlock"), std::string::npos);

    const auto gradients = [&](const at::Tensor& outputs, bool twice) {
      const Tensors first =
          torch::autograd::grad({outputs.sin().sum()}, leaves, {}, /*retain_graph=*/true, twice);
      return twice ? torch::autograd::grad({first[0].square().sum()}, leaves) : first;
    };
    for (const bool twice : {false, true}) {
      const Tensors got = gradients(own, twice);
      const Tensors wanted = gradients(plain, twice);
      for (size_t i = 0; i < leaves.size(); ++i)
        EXPECT_TRUE(got[i].allclose(wanted[i], 1e-5, 1e-4)) << channels << " " << twice << " " << i;
    }
  }
}

}  // namespace
}  // namespace runctl::ml
