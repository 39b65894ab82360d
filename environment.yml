# Everything that building, testing and linting runctl needs. ./run installs it.
name: runctl
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain. The plain cxx-compiler package would let system libraries into the RPATH.
  - gxx_linux-64=15.3.0
  - sysroot_linux-64=2.28
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - mold=2.40
  # Libraries. libtorch, gRPC, protobuf and abseil are built against each other: move them together.
  - libtorch=2.13.0=cpu_mkl*
  - libgrpc=1.83.1
  - libprotobuf=7.35.1
  - libabseil=20260526.0
  - prometheus-cpp=1.3.0
  - libsqlite=3.54.1
  - yaml-cpp=0.8.0
  - cli11=2.7.2
  - nlohmann_json=3.12.0
  - zlib=1.3
  - libiconv=1.18
  - libutf8proc=2.11
  - libzip=1
  - libpng=1.6
  - libjpeg-turbo=3
  - xxhash=0.8
  - cpp-httplib=0.43.2
  - libcurl=8
  - freetype=2.14
  - font-ttf-dejavu-sans-mono=2.37
  # Tests, their oracles, and the demo's data.
  - gtest=1.17.0
  - gmock=1.17.0
  - python=3.11
  - pytorch=2.13.0
  - grpcio=1.83.1
  - protobuf=7.35.1
  - safetensors=0.8.0
  - pillow=12
  - scikit-learn=1.9.1
  - pytest=9.1
  - pytest-xdist=3.8
  - openssl=3
  - lightning=2.6.6
  - transformers=5.17
  - accelerate=1.13
  - torchdata=0.11
  - git=2.56
  - prometheus=2.34.0
  - tensorboard=2.20.0
  - setuptools<81  # This TensorBoard imports pkg_resources.
  - selenium=4.51
  - zsh=5.9
  - pyyaml=6
  - docker-compose=5.5
  - kubernetes-client=1.34
  # The packages.
  - rattler-build=0.63
  - python-build=1.6
  - hatchling=1.32
  # Linters. clang-tidy takes its builtin headers from clang-22.
  - clang-tools=22.1.0
  - clang-22=22.1.0
  - buf=1.66.0
  - ruff=0.16.9
  - mypy=2.3.0
  - types-protobuf=7.34
  - shellcheck=0.11.0
