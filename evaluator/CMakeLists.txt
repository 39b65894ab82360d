# The parts that need neither libtorch nor gRPC.
add_library(runctl_evaluator STATIC printed_scores.cc watch/copy.cc watch/folder.cc watch/watcher.cc)
target_link_libraries(runctl_evaluator PUBLIC runctl_common)

add_executable(runctl-evaluator
  builtin_job.cc
  command_scorer.cc
  daemon.cc
  main.cc
  scorer.cc
  scorer_process.cc
  watch/watches.cc)
target_link_libraries(runctl-evaluator PRIVATE runctl_evaluator runctl_ml runctl_daemon)
