# helper.so holds the library and every C file here. `require "helper.x"` calls luaopen_helper_x.
pkg_check_modules(LIBPNG QUIET IMPORTED_TARGET libpng)
if(NOT LIBPNG_FOUND)
  return()
endif()

set(CMAKE_C_VISIBILITY_PRESET default)
file(GLOB helpers CONFIGURE_DEPENDS *.c)
moonstow_add_module(bench_helper helper EXCLUDE_FROM_ALL ${helpers})
target_link_libraries(bench_helper PRIVATE PkgConfig::LIBPNG)
