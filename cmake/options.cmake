# Compiler settings for every target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Lets a library compile without waiting for the libraries that it links.
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# The client library is shared, and holds the static ones.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# Nearly all of a file's compile time goes into the libraries' headers, so files are compiled in
# batches. Names in anonymous namespaces must therefore differ within a target.
option(CMAKE_UNITY_BUILD "Compile several source files at a time" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)

# Designated initializers leave out members on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
include_directories(${PROJECT_SOURCE_DIR})

if(RUNCTL_SANITIZE)
  # Unoptimised code builds in half the time. NDEBUG_SANITIZER keeps abseil's hash tables laid out as
  # in the prebuilt libraries.
  add_compile_definitions(NDEBUG_SANITIZER)
  add_compile_options(-U_FORTIFY_SOURCE -fsanitize=${RUNCTL_SANITIZE} -fno-sanitize-recover=all -O0 -g1
                      -fno-omit-frame-pointer)
  if(RUNCTL_SANITIZE MATCHES undefined)
    # With these, GCC rejects abseil's constant expressions. A null access still crashes the test.
    add_compile_options(-fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute)
  endif()
  add_link_options(-fsanitize=${RUNCTL_SANITIZE})
endif()
