# 1,797 handwritten digits from UCI, as scikit-learn ships them: no header, and the label last.
# `./run demo` runs this. To run it yourself, name the folder that holds the file:
#   runctl submit examples/digits.yaml --follow --set data.root=.../sklearn/datasets/data
name: digits
data:
  train: digits.csv.gz
  label: -1
  valid_fraction: 0.15
  test_fraction: 0.2
model:
  mlp: {hidden: [128], dropout: 0.1}
optimizer: {kind: adam, learning_rate: 0.003}
train: {batch_size: 32, max_epochs: 200}
evaluation: {every: 1 epoch, metric: loss}
early_stopping: {patience: 5, min_delta: 0.001}
