# Messages and services are separate libraries, so that code without gRPC does not link it.

set(out ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${out})

foreach(name v1/spec v1/code v1/run v1/checkpoint v1/user_service v1/trainer_service
             v1/evaluator_service v1/config data/v1/data tensorboard/v1/events)
  list(APPEND protos ${CMAKE_CURRENT_SOURCE_DIR}/runctl/${name}.proto)
  list(APPEND message_files ${out}/runctl/${name}.pb.cc ${out}/runctl/${name}.pb.h)
  if(name MATCHES _service$)
    list(APPEND service_files ${out}/runctl/${name}.grpc.pb.cc ${out}/runctl/${name}.grpc.pb.h)
  endif()
endforeach()

add_custom_command(
  OUTPUT ${message_files} ${service_files}
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${out} --grpc_out=${out}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ${protos}
  DEPENDS ${protos}
  COMMENT "Generating C++ from the protos")
add_custom_target(generated_code DEPENDS ${message_files} ${service_files})

add_library(runctl_messages STATIC ${message_files})
target_include_directories(runctl_messages SYSTEM PUBLIC ${out})
target_link_libraries(runctl_messages PUBLIC protobuf::libprotobuf)
# Each generated file defines the same static names.
set_target_properties(runctl_messages PROPERTIES UNITY_BUILD OFF)

add_library(runctl_services STATIC ${service_files})
target_link_libraries(runctl_services PUBLIC runctl_messages gRPC::grpc++)

foreach(library runctl_messages runctl_services)
  add_dependencies(${library} generated_code)
  target_compile_options(${library} PRIVATE -w)
  if(RUNCTL_SANITIZE)
    # Generated code is not ours to fix, and is slow to compile with these checks.
    target_compile_options(${library} PRIVATE -fno-sanitize=undefined)
  endif()
endforeach()
