#include "ml/autocast.h"

#include "ATen/autocast_mode.h"

namespace runctl::ml {

Autocast::Autocast() {
  at::autocast::set_autocast_dtype(at::kCPU, at::kBFloat16);
  at::autocast::set_autocast_enabled(at::kCPU, true);
}

Autocast::~Autocast() {
  at::autocast::set_autocast_enabled(at::kCPU, false);
  // It holds casts of weights that are about to change.
  at::autocast::clear_cache();
}

}  // namespace runctl::ml
