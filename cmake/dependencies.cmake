# Third-party libraries. environment.yml pins the versions.

# A later package sets this, which would change every compile command on the second configure.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Iconv REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
find_package(PNG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
if(NOT RUNCTL_DAEMONS)
  return()
endif()

find_package(SQLite3 REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)
find_library(TURBOJPEG_LIBRARY turbojpeg REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
find_package(CURL REQUIRED)
find_package(Freetype REQUIRED)
find_file(RUNCTL_FONT DejaVuSansMono.ttf PATHS ENV CONDA_PREFIX /usr/share
          PATH_SUFFIXES fonts fonts/truetype/dejavu NO_CMAKE_FIND_ROOT_PATH REQUIRED)
# Set Torch_DIR to use another libtorch.
find_package(Torch CONFIG REQUIRED)
