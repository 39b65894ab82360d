# The oldest releases that the package supports. The tests install its wheel here, and this protoc
# writes its message classes, which every later protobuf can load.
name: runctl-oldest
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.10
  - protobuf=4.21.12
  - grpcio=1.54.3
  - pip
