add_library(runctl_common STATIC
  address.cc
  checkpoint_check.cc
  checkpoint_name.cc
  code/editable.cc
  code/launch.cc
  code/manifest.cc
  code/missing.cc
  code/snapshot.cc
  confusion_grid.cc
  csv.cc
  disk_full.cc
  encoding.cc
  files.cc
  framing.cc
  gpus.cc
  home.cc
  json.cc
  json_reader.cc
  log.cc
  log_parts.cc
  outbox.cc
  output.cc
  picture.cc
  process.cc
  process_tree.cc
  proto_enum.cc
  protocol.cc
  publish.cc
  redraws.cc
  replay.cc
  run_log.cc
  run_state.cc
  series_name.cc
  signals.cc
  spec/builtin_metrics.cc
  spec/data.cc
  spec/defaults.cc
  spec/evaluation.cc
  spec/interval.cc
  spec/load.cc
  spec/model.cc
  spec/params.cc
  spec/placeholders.cc
  spec/placement.cc
  spec/recipe.cc
  spec/revisions.cc
  spec/scope.cc
  spec/stored_defaults.cc
  spec/sweep.cc
  spec/validate.cc
  spec/validate_commands.cc
  spec/yaml_reader.cc
  spec/yaml_scalar.cc
  spec/yaml_text.cc
  spec/yaml_writer.cc
  text.cc
  time.cc
  unicode.cc
  unique_id.cc)
target_include_directories(runctl_common PUBLIC include)
target_link_libraries(runctl_common
  PUBLIC runctl_messages absl::crc32c absl::flat_hash_map absl::flat_hash_set absl::status
         absl::status_macros absl::statusor absl::str_format absl::strings absl::synchronization
         absl::time nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE Iconv::Iconv PNG::PNG ${UTF8PROC_LIBRARY} yaml-cpp::yaml-cpp ZLIB::ZLIB)

# What every program needs: its common flags and its way to the server.
add_library(runctl_program STATIC
  assignment.cc
  attempt_stream.cc
  code/prepare.cc
  connection.cc
  flags.cc
  node.cc
  verdicts.cc)
target_compile_definitions(runctl_program PRIVATE RUNCTL_VERSION="${PROJECT_VERSION}")
target_link_libraries(runctl_program
  PUBLIC runctl_common runctl_services CLI11::CLI11
  PRIVATE absl::log_globals absl::log_initialize)

if(NOT RUNCTL_DAEMONS)
  return()
endif()

# What the three daemons need beside that.
add_library(runctl_daemon STATIC daemon.cc metrics_server.cc settings.cc)
target_include_directories(runctl_daemon SYSTEM PRIVATE ${HTTPLIB_INCLUDE_DIR})
target_link_libraries(runctl_daemon PUBLIC runctl_program prometheus-cpp::core PRIVATE yaml-cpp::yaml-cpp)
