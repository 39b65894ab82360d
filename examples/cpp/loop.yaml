# Has a worker run loop.cc. Started by hand, the program attaches itself instead.
train:
  command: [build/loop, ../data/digits.csv]
code: {snapshot: false}
early_stopping: {patience: 5}
