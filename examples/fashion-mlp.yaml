# Fashion-MNIST with a perceptron. The data is Debian's dataset-fashion-mnist; for another folder
# with the same four files, add --set data.root=FOLDER.
name: fashion-mlp
experiment: fashion-mnist
data:
  root: /usr/share/datasets/fashion-mnist
  train: train-images-idx3-ubyte.gz
  train_labels: train-labels-idx1-ubyte.gz
  valid_fraction: 0.1
  test: t10k-images-idx3-ubyte.gz
  test_labels: t10k-labels-idx1-ubyte.gz
model:
  mlp: {hidden: [512, 256], dropout: 0.2}
optimizer: {kind: adam, learning_rate: 0.0005}
train: {batch_size: 128, max_epochs: 40}
evaluation: {every: 1 epoch, metric: accuracy}
early_stopping: {patience: 8}
