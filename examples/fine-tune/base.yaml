# Learns Fashion-MNIST's ten classes, for tuned.yaml to start from.
data:
  root: /usr/share/datasets/fashion-mnist
  train: train-images-idx3-ubyte.gz
  train_labels: train-labels-idx1-ubyte.gz
model:
  cnn: {channels: [16, 32], hidden: [64]}
train: {max_epochs: 2}
