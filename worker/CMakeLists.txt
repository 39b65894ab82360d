add_executable(runctl-worker
  checkpoint_writer.cc
  daemon.cc
  feeder.cc
  learner.cc
  main.cc
  speeds.cc
  supervisor.cc
  trainer.cc
  training_loop.cc
  weights.cc)
target_link_libraries(runctl-worker PRIVATE runctl_ml runctl_daemon)
