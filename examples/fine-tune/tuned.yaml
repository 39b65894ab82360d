# Learns the other five classes in 30 steps. Compare with --set init=null.
data:
  root: /usr/share/datasets/fashion-mnist
  train: train-images-idx3-ubyte.gz
  train_labels: train-labels-idx1-ubyte.gz
  test: t10k-images-idx3-ubyte.gz
  test_labels: t10k-labels-idx1-ubyte.gz
  classes: [3, 4, 6, 7, 9]
model:
  cnn: {channels: [16, 32], hidden: [64]}
init: {run: base, exclude: "output.*"}
optimizer:
  groups: [{match: "output.*", learning_rate: 0.01}]
train: {max_steps: 30}
