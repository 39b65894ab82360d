# Gives base.yaml's model a new last layer, and 30 steps to tell shirts from other tops.
# Compare with --set init=null.
data:
  root: /usr/share/datasets/fashion-mnist
  train: train-images-idx3-ubyte.gz
  train_labels: train-labels-idx1-ubyte.gz
  test: t10k-images-idx3-ubyte.gz
  test_labels: t10k-labels-idx1-ubyte.gz
  classes: [0, 2, 4, 6]
  positive_classes: 6
  binarize: true
model:
  cnn: {channels: [16, 32], hidden: [64]}
init: {run: base, exclude: "output.*"}
optimizer:
  groups: [{match: "output.*", learning_rate: 0.01}]
train: {max_steps: 30}
evaluation: {metrics: [accuracy, auc]}
