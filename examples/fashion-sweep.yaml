# 32 perceptrons on Fashion-MNIST, of which ASHA lets the promising ones finish.
data:
  root: /usr/share/datasets/fashion-mnist
  train: train-images-idx3-ubyte.gz
  train_labels: train-labels-idx1-ubyte.gz
train: {batch_size: 128, max_epochs: 9}
evaluation: {metric: accuracy}
sweep:
  runs: 32
  random:
    optimizer.learning_rate: {log_uniform: [1e-4, 1e-2]}
    model.mlp.hidden: {uniform: [64, 512]}
    model.mlp.dropout: {uniform: [0, 0.5]}
  asha: {first: 1, factor: 3}
