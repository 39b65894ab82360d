add_executable(runctl
  api.cc
  cluster.cc
  commands/control.cc
  commands/disk.cc
  commands/inspect.cc
  commands/metrics.cc
  commands/submit.cc
  commands/up.cc
  describe.cc
  follow.cc
  main.cc
  output.cc)
target_link_libraries(runctl PRIVATE runctl_program)
