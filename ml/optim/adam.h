#ifndef RUNCTL_ML_OPTIM_ADAM_H_
#define RUNCTL_ML_OPTIM_ADAM_H_

#include "ml/optim/optimizer.h"

namespace runctl::ml {

// Adam or AdamW, by the spec's kind.
std::unique_ptr<Optimizer> MakeAdam(const v1::OptimizerSpec& spec, const NamedTensors& parameters);

}  // namespace runctl::ml

#endif  // RUNCTL_ML_OPTIM_ADAM_H_
