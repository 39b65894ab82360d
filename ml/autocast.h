#ifndef RUNCTL_ML_AUTOCAST_H_
#define RUNCTL_ML_AUTOCAST_H_

namespace runctl::ml {

// While it lives, this thread's matrix products and convolutions are in bfloat16, as under
// torch.autocast. It has a file of its own because libtorch's header is slow to compile.
class Autocast {
 public:
  Autocast();
  Autocast(const Autocast&) = delete;
  Autocast& operator=(const Autocast&) = delete;
  ~Autocast();
};

}  // namespace runctl::ml

#endif  // RUNCTL_ML_AUTOCAST_H_
