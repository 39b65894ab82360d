#ifndef RUNCTL_ML_MODELS_MLP_H_
#define RUNCTL_ML_MODELS_MLP_H_

#include <cstdint>
#include <memory>

#include "runctl/plugin.h"
#include "runctl/v1/spec.pb.h"

namespace runctl::ml {

std::unique_ptr<Model> MakeMlp(const v1::MlpSpec& spec, const Context& context, int64_t seed);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_MODELS_MLP_H_
