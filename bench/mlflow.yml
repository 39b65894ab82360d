# The tracking server that `./run bench` compares with. It is too large for the main environment.
name: runctl-mlflow
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - mlflow=3.10.1
