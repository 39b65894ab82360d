# Text: which of eight topics a fortune cookie is filed under. data/prepare.py writes the file.
data:
  train: data/fortunes.jsonl
  text: text
  label: topic
  max_length: 64
  test_fraction: 0.15
model:
  lstm: {embedding: 64, hidden: 64, dropout: 0.5}
optimizer: {learning_rate: 0.005, clip_norm: 1}
train: {batch_size: 32}
evaluation: {metric: accuracy}
early_stopping: {patience: 3}
