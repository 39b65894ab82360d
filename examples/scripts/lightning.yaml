params: {lr: 0.005}
env: {OMP_NUM_THREADS: 1}
train:
  command: [python, with_lightning.py]
early_stopping: {patience: 5}
