cmake_minimum_required(VERSION 3.29)
project(runctl VERSION 0.1.0 LANGUAGES C CXX)

set(RUNCTL_SANITIZE "" CACHE STRING "Value of -fsanitize=, or empty for none")
option(RUNCTL_TESTS "Define the test targets" ON)

include(cmake/options.cmake)
include(cmake/dependencies.cmake)
include(cmake/embed.cmake)

add_subdirectory(proto)
add_subdirectory(common)
add_subdirectory(server)
add_subdirectory(ml)
add_subdirectory(worker)
add_subdirectory(evaluator)
add_subdirectory(client)
add_custom_target(programs DEPENDS runctl runctl-server runctl-worker runctl-evaluator)
include(cmake/install.cmake)

if(RUNCTL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
