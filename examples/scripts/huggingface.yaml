params: {lr: 0.003}
env: {OMP_NUM_THREADS: 1}
train:
  command: [python, with_huggingface.py]
early_stopping: {patience: 3}
