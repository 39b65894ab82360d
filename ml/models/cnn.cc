#include "ml/models/cnn.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "ATen/ops/conv2d.h"
#include "ATen/ops/max_pool2d.h"
#include "absl/strings/str_cat.h"
#include "ml/models/layers.h"

namespace runctl::ml {
namespace {

class Cnn final : public Model {
 public:
  Cnn(const v1::CnnSpec& spec, const v1::DataSchema& data, Random random) {
    int64_t channels = data.shape(0);
    for (const int64_t next : spec.channels()) {
      convolutions_.push_back(AddLayer(absl::StrCat("conv.", convolutions_.size()),
                                       {next, channels, 3, 3}, random, parameters_));
      channels = next;
    }
    const int pools = spec.channels_size();
    head_ = Head(channels * (data.shape(1) >> pools) * (data.shape(2) >> pools), spec.hidden(),
                 data.classes_size(), spec.dropout(), random, parameters_);
  }

  at::Tensor Forward(const at::Tensor& inputs, Phase phase) const override {
    // Channels-last is the faster layout on CPUs, and the layers pass it on.
    at::Tensor values = inputs.clone(at::MemoryFormat::ChannelsLast);
    for (const Layer& layer : convolutions_) {
      values = at::conv2d(values, layer.weight, layer.bias, /*stride=*/1, /*padding=*/1);
      // Pooling before the ReLU gives the same values with a quarter of the ReLU's work.
      values = at::max_pool2d(values, 2).relu_();
    }
    return head_.Forward(values, phase);
  }

  const NamedTensors& parameters() const override { return parameters_; }

 private:
  NamedTensors parameters_;
  std::vector<Layer> convolutions_;
  Head head_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Model>> MakeCnn(const v1::CnnSpec& spec, const v1::DataSchema& data,
                                               int64_t seed) {
  if (data.shape_size() != 3) {
    return absl::InvalidArgumentError("model.cnn: needs images, but each example is a flat list");
  }
  const auto side = static_cast<uint64_t>(std::min(data.shape(1), data.shape(2)));
  if (std::cmp_greater_equal(spec.channels_size(), std::bit_width(side))) {
    return absl::InvalidArgumentError(absl::StrCat("model.cnn.channels: images of ", data.shape(1),
                                                   "x", data.shape(2), " cannot be halved ",
                                                   spec.channels_size(), " times"));
  }
  return std::make_unique<Cnn>(spec, data, Random(seed, Purpose::kWeights));
}

}  // namespace runctl::ml
