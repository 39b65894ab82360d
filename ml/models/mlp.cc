#include "ml/models/mlp.h"

#include "ml/models/layers.h"

namespace runctl::ml {
namespace {

class Mlp final : public Model {
 public:
  Mlp(const v1::MlpSpec& spec, const v1::DataSchema& data, Random random)
      : head_(c10::multiply_integers(data.shape()), spec.hidden(), data.classes_size(),
              spec.dropout(), random, parameters_) {}

  at::Tensor Forward(const at::Tensor& inputs, Phase phase) const override {
    return head_.Forward(inputs, phase);
  }

  const NamedTensors& parameters() const override { return parameters_; }

 private:
  NamedTensors parameters_;
  Head head_;
};

}  // namespace

std::unique_ptr<Model> MakeMlp(const v1::MlpSpec& spec, const v1::DataSchema& data, int64_t seed) {
  return std::make_unique<Mlp>(spec, data, Random(seed, Purpose::kWeights));
}

}  // namespace runctl::ml
