add_executable(runctl-evaluator daemon.cc main.cc scorer.cc scorer_process.cc scoring.cc)
target_link_libraries(runctl-evaluator PRIVATE runctl_ml runctl_program)
