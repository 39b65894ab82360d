#ifndef RUNCTL_ML_MODELS_MLP_H_
#define RUNCTL_ML_MODELS_MLP_H_

#include "ml/models/model.h"

namespace runctl::ml {

std::unique_ptr<Model> MakeMlp(const v1::MlpSpec& spec, const v1::DataSchema& data, int64_t seed);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_MODELS_MLP_H_
