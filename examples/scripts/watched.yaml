# Submit this, and start the trainer yourself, from this folder: python unaware.py output
env: {OMP_NUM_THREADS: 1}
watch:
  folder: output
  pattern: checkpoint-{step}
  settle: 1s
evaluation:
  command: [python, evaluate.py]
  test: true
early_stopping: {patience: 2}
