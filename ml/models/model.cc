#include "ml/models/model.h"

#include "ml/models/cnn.h"
#include "ml/models/mlp.h"

namespace runctl::ml {

absl::StatusOr<std::unique_ptr<Model>> MakeModel(const v1::ModelSpec& spec,
                                                 const v1::DataSchema& data, int64_t seed) {
  switch (spec.kind_case()) {
    case v1::ModelSpec::kMlp:
      return MakeMlp(spec.mlp(), data, seed);
    case v1::ModelSpec::kCnn:
      return MakeCnn(spec.cnn(), data, seed);
    default:
      return absl::InvalidArgumentError("model: this release does not know the kind of model");
  }
}

}  // namespace runctl::ml
