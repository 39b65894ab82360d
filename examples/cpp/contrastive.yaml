# The model runs on 8 examples at a time, and the loss sees 64, as it does in training.
data: {train: ../data/digits.csv, label: digit, test_fraction: 0.2}
plugin: {library: build/libcontrastive.so, model: embedder, loss: contrastive}
optimizer: {learning_rate: 0.003}
train: {batch_size: 64}
evaluation: {batch_size: 8, megabatch: 64}
early_stopping: {patience: 5}
