#ifndef RUNCTL_ML_OPTIM_RMSPROP_H_
#define RUNCTL_ML_OPTIM_RMSPROP_H_

#include <memory>

#include "ml/optim/optimizer.h"

namespace runctl::ml {

std::unique_ptr<Optimizer> MakeRmsProp(const v1::OptimizerSpec& spec,
                                       const NamedTensors& parameters);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_OPTIM_RMSPROP_H_
