# Few binaries, because linking is slow. e2e/ is pytest's; see pyproject.toml.

find_package(GTest CONFIG REQUIRED)
include(GoogleTest)
add_custom_target(unit_tests)

function(runctl_test name library)
  add_executable(${name}_test ${ARGN})
  target_link_libraries(${name}_test PRIVATE ${library} GTest::gmock GTest::gtest GTest::gtest_main)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  # Optimising test code costs more time than it saves.
  target_compile_options(${name}_test PRIVATE -O0)
  gtest_discover_tests(${name}_test DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${name} TIMEOUT 3600)
  add_dependencies(unit_tests ${name}_test)
endfunction()

if(RUNCTL_SANITIZE STREQUAL thread)
  add_library(visible_mutex OBJECT support/visible_mutex.cc)
  set_target_properties(visible_mutex PROPERTIES CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(visible_mutex PUBLIC absl::synchronization)
  link_libraries(visible_mutex)
endif()

runctl_test(common runctl_common
  common/buffers_test.cc
  common/commands_test.cc
  common/log_test.cc
  common/process_test.cc
  common/publish_test.cc
  common/scope_test.cc
  common/spec_test.cc
  common/text_test.cc)

runctl_test(server runctl_coordinator
  server/coordinator/attempts_test.cc
  server/coordinator/endings_test.cc
  server/coordinator/files_test.cc
  server/coordinator/neighbours_test.cc
  server/coordinator/restore_test.cc
  server/coordinator/tasks_test.cc
  server/harness.cc
  server/policy/placement_test.cc
  server/policy/policy_test.cc
  server/simulation/actors.cc
  server/simulation/keeper.cc
  server/simulation/model.cc
  server/simulation/simulation_test.cc
  server/simulation/trainer.cc
  server/simulation/world.cc
  server/store/store_test.cc)

runctl_test(evaluator runctl_evaluator evaluator/evaluator_test.cc)

runctl_test(ml runctl_data
  ml/checkpoint_test.cc
  ml/dataset_test.cc
  ml/formats_test.cc
  ml/recipe_test.cc
  ml/table_test.cc)
target_compile_definitions(ml_test PRIVATE RUNCTL_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/ml/samples")

runctl_test(models runctl_ml ml/conv_block_test.cc ml/dense_block_test.cc)

runctl_test(worker runctl_worker worker/training_loop_test.cc)

# For e2e/.
add_library(test_plugin MODULE e2e/plugin/parts.cc)
target_include_directories(test_plugin PRIVATE ../common/include ../ml/include)
target_link_libraries(test_plugin PRIVATE runctl_plugin)
target_compile_options(test_plugin PRIVATE -O0)
add_dependencies(unit_tests test_plugin runctl_client)

# Never built: e2e/ builds the examples as users do. This gives clang-tidy their commands.
file(GLOB examples CONFIGURE_DEPENDS ../examples/cpp/*.cc)
add_library(examples OBJECT EXCLUDE_FROM_ALL ${examples})
target_include_directories(examples PRIVATE ../common/include ../ml/include ../client/cpp/include)
target_link_libraries(examples PRIVATE runctl_plugin)
