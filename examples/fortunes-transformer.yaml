# The data of fortunes-lstm.yaml, with a transformer.
data:
  train: data/fortunes.jsonl
  text: text
  label: topic
  max_length: 64
  test_fraction: 0.15
model:
  transformer: {width: 64, heads: 4, layers: 1, feedforward: 128, dropout: 0.3}
optimizer: {kind: adamw, learning_rate: 0.002, clip_norm: 1}
schedule: {kind: linear, warmup: 10%}
train: {batch_size: 32, max_epochs: 6, label_smoothing: 0.1}
evaluation: {metric: accuracy}
