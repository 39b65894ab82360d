# A PyTorch script that validates in line.
params: {lr: 0.005}
env: {OMP_NUM_THREADS: 1}
train:
  command: [python, inline.py]
early_stopping: {patience: 5}
