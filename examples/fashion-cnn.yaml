# Fashion-MNIST with two convolutions. The data is Debian's dataset-fashion-mnist; for another folder
# with the same four files, add --set data.root=FOLDER.
name: fashion-cnn
experiment: fashion-mnist
data:
  root: /usr/share/datasets/fashion-mnist
  train: train-images-idx3-ubyte.gz
  train_labels: train-labels-idx1-ubyte.gz
  valid_fraction: 0.1
  test: t10k-images-idx3-ubyte.gz
  test_labels: t10k-labels-idx1-ubyte.gz
model:
  cnn: {channels: [32, 64], hidden: [256], dropout: 0.4}
optimizer: {kind: adam, learning_rate: 0.001}
train: {batch_size: 64, max_epochs: 20}
evaluation: {every: 1 epoch, metric: accuracy}
early_stopping: {patience: 5}
