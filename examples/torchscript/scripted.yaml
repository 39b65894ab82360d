# Trains the module that make.py saves. ../data/prepare.py writes the data.
data:
  train: ../data/digits.csv
  label: digit
  shape: [1, 8, 8]
  test_fraction: 0.2
model:
  torchscript: {path: net.pt}
optimizer: {learning_rate: 0.003}
train: {batch_size: 32}
early_stopping: {patience: 5}
