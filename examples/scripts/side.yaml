# The same script, with its validation moved to an evaluator.
params: {lr: 0.005}
env: {OMP_NUM_THREADS: 1}
train:
  command: [python, side.py]
evaluation:
  command: [python, evaluate.py]
  every: 25 steps
  test: true
early_stopping: {patience: 5}
