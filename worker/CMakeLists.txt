add_library(runctl_worker STATIC
  attempt_stream.cc
  checkpoint_writer.cc
  daemon.cc
  learner.cc
  outbox.cc
  run_log.cc
  trainer.cc
  training_loop.cc)
target_link_libraries(runctl_worker PUBLIC runctl_ml runctl_program)

add_executable(runctl-worker main.cc)
target_link_libraries(runctl-worker PRIVATE runctl_worker)
