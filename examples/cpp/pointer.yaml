# Finds the number that breaks a rising sequence. ../data/prepare.py makes the data up.
data:
  train: ../data/sequences.jsonl
  text: text
  label: rising
  positions: wrong
  test_fraction: 0.2
plugin: {library: build/libpointer.so, model: pointer, loss: classify_and_point}
optimizer: {learning_rate: 0.01}
train: {batch_size: 32}
evaluation: {metric: localization_accuracy}
early_stopping: {patience: 8}
