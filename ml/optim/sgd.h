#ifndef RUNCTL_ML_OPTIM_SGD_H_
#define RUNCTL_ML_OPTIM_SGD_H_

#include "ml/optim/optimizer.h"

namespace runctl::ml {

std::unique_ptr<Optimizer> MakeSgd(const v1::OptimizerSpec& spec, const NamedTensors& parameters);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_OPTIM_SGD_H_
