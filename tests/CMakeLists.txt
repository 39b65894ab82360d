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
  gtest_discover_tests(${name}_test DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${name} TIMEOUT 900)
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
  common/process_test.cc
  common/publish_test.cc
  common/spec_test.cc
  common/text_test.cc)

runctl_test(server runctl_coordinator
  server/coordinator/attempts_test.cc
  server/coordinator/endings_test.cc
  server/harness.cc
  server/policy/policy_test.cc
  server/simulation/model.cc
  server/simulation/simulation_test.cc
  server/simulation/world.cc
  server/store/store_test.cc)

runctl_test(evaluator runctl_evaluator evaluator/evaluator_test.cc)

runctl_test(ml runctl_ml
  ml/checkpoint_test.cc
  ml/dataset_test.cc
  ml/recipe_test.cc
  ml/table_test.cc)
