# With RUNCTL_CUDA=1, these replace or add to the packages of environment.yml.
dependencies:
  - libtorch=2.13.0=cuda*_mkl*
  - gxx_linux-64>=14,<16  # CUDA 12, which older drivers need, refuses GCC 15.
  - cuda-nvcc  # libtorch's CMake package looks for the toolkit.
  - cuda-libraries-dev
  - cuda-nvtx-dev
  - nccl
