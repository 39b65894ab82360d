runctl_embed(report_page.h kReportPage ${CMAKE_CURRENT_SOURCE_DIR}/report/page.html)
runctl_embed(report_style.h kReportStyle ${CMAKE_CURRENT_SOURCE_DIR}/report/style.css)
runctl_embed(report_chart.h kReportChart ${CMAKE_CURRENT_SOURCE_DIR}/report/chart.js)
runctl_embed(report_script.h kReportScript ${CMAKE_CURRENT_SOURCE_DIR}/report/page.js)
add_executable(runctl
  api.cc
  cluster.cc
  commands/compare.cc
  commands/confusion.cc
  commands/control.cc
  commands/disk.cc
  commands/doctor.cc
  commands/evaluate.cc
  commands/explain.cc
  commands/export.cc
  commands/inspect.cc
  commands/logs.cc
  commands/metrics.cc
  commands/report.cc
  commands/status.cc
  commands/submit.cc
  commands/up.cc
  comparison.cc
  completion.cc
  describe.cc
  download.cc
  folder_tasks.cc
  follow.cc
  git.cc
  leaderboard.cc
  local.cc
  main.cc
  output.cc
  pack.cc
  plot.cc
  resume_trial.cc
  screen.cc
  secrets.cc
  selection.cc
  submission.cc
  tasks.cc
  upload.cc)
target_link_libraries(runctl PRIVATE runctl_program ${ZIP_LIBRARY})
add_custom_command(TARGET runctl POST_BUILD
  COMMAND runctl completion bash > runctl.bash
  COMMAND runctl completion zsh > runctl.zsh)

# For users' own training loops. It exports runctl::Run alone.
add_library(runctl_client SHARED cpp/joining.cc cpp/run.cc cpp/saver.cc)
target_include_directories(runctl_client
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/cpp/include> $<INSTALL_INTERFACE:include>)
target_compile_features(runctl_client PUBLIC cxx_std_20)
target_link_libraries(runctl_client PRIVATE runctl_program)
target_link_options(runctl_client PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(runctl_client PROPERTIES EXPORT_NAME client CXX_VISIBILITY_PRESET hidden SOVERSION 1)
