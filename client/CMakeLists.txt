add_executable(runctl
  api.cc
  cluster.cc
  commands/control.cc
  commands/disk.cc
  commands/inspect.cc
  commands/logs.cc
  commands/metrics.cc
  commands/submit.cc
  commands/up.cc
  describe.cc
  follow.cc
  git.cc
  local.cc
  main.cc
  output.cc
  pack.cc)
target_link_libraries(runctl PRIVATE runctl_program)
