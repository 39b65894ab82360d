# A table: 569 breast masses from UCI's Wisconsin data. data/prepare.py writes the file.
data:
  train: data/breast-cancer.csv
  label: diagnosis
  valid_fraction: 0.15
  test_fraction: 0.2
  positive_classes: malignant
  balance_classes: true
model:
  mlp: {hidden: [32], dropout: 0.2}
train: {batch_size: 32}
evaluation: {metrics: [accuracy, recall, auc]}
early_stopping: {patience: 10}
