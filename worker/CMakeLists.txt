add_executable(runctl-worker
  checkpoint_writer.cc
  daemon.cc
  learner.cc
  main.cc
  supervisor.cc
  trainer.cc
  training_loop.cc)
target_link_libraries(runctl-worker PRIVATE runctl_ml runctl_program)
