# runctl_embed(HEADER NAME FILE) writes "embedded/HEADER", in which the string_view
# runctl::embedded::NAME holds the file's bytes.
function(runctl_embed header name file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} bytes HEX)
  file(SIZE ${file} size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/embedded/${header} @ONLY CONTENT [[
#pragma once
#include <string_view>
namespace runctl::embedded {
inline constexpr std::string_view @name@("@bytes@", @size@);
}
]])
endfunction()
