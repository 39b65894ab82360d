# The parts that need no libtorch, and so compile quickly.
add_library(runctl_data STATIC
  checkpoint/checkpoint.cc
  checkpoint/safetensors.cc
  data/csv.cc
  data/data_files.cc
  data/data_order.cc
  data/dataset.cc
  data/examples.cc
  data/idx.cc
  data/numbers.cc
  data/raw_examples.cc
  data/splits.cc
  data/table.cc
  data/table_layout.cc
  metrics/classification.cc
  optim/schedule.cc)
target_link_libraries(runctl_data PUBLIC runctl_common PRIVATE ZLIB::ZLIB)
# It runs on every step, and -O2 leaves its loop scalar.
set_source_files_properties(data/examples.cc PROPERTIES COMPILE_OPTIONS -O3)

add_library(runctl_ml STATIC
  autocast.cc
  models/cnn.cc
  models/layers.cc
  models/mlp.cc
  models/model.cc
  optim/adagrad.cc
  optim/adam.cc
  optim/adamax.cc
  optim/groups.cc
  optim/optimizer.cc
  optim/rmsprop.cc
  optim/sgd.cc
  runtime.cc
  tensors.cc)
target_link_libraries(runctl_ml PUBLIC runctl_data torch)
