# A regression: 442 patients from Efron and others. data/prepare.py writes the file.
data:
  train: data/diabetes.csv
  task: regression
  label: progression
  categorical: sex
  valid_fraction: 0.15
  test_fraction: 0.2
model:
  mlp: {hidden: [32], dropout: 0.2}
optimizer: {learning_rate: 0.003}
train: {batch_size: 32}
early_stopping: {patience: 15}
