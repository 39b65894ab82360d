# Trains the model in gated.cc. ../data/prepare.py writes the data.
data: {train: ../data/digits.csv, label: digit, test_fraction: 0.2}
plugin: {library: build/libgated.so, model: gated}
params: {width: 96}
optimizer: {learning_rate: 0.003}
train: {batch_size: 32}
evaluation: {metrics: [accuracy, margin]}
early_stopping: {patience: 5}
