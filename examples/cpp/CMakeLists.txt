# A project of a user's own. docs/cpp.md says how to build it.
cmake_minimum_required(VERSION 3.25)
project(my_models LANGUAGES C CXX)

find_package(runctl REQUIRED)

foreach(name contrastive gated pointer)
  add_library(${name} MODULE ${name}.cc)
  target_link_libraries(${name} PRIVATE runctl::plugin)
endforeach()

add_executable(loop loop.cc)
target_link_libraries(loop PRIVATE runctl::client torch)
