# What `cmake --install` leaves. Paths between the parts are relative, so a prefix can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(MOONSTOW_MODULE_DIR "" CACHE STRING "Where the module goes; lib/lua/5.x if empty")
if(NOT MOONSTOW_MODULE_DIR)
  set(MOONSTOW_MODULE_DIR lib/lua/${MOONSTOW_LUA_VERSION})
endif()
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/moonstow)
set(data_dir ${CMAKE_INSTALL_DATADIR}/moonstow)

function(moonstow_path_between result from to)
  get_filename_component(from "${from}" ABSOLUTE BASE_DIR "${CMAKE_INSTALL_PREFIX}")
  get_filename_component(to "${to}" ABSOLUTE BASE_DIR "${CMAKE_INSTALL_PREFIX}")
  file(RELATIVE_PATH path "${from}" "${to}")
  set(${result} "${path}" PARENT_SCOPE)
endfunction()

install(TARGETS moonstow EXPORT moonstow INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES src/moonstow.h src/moonstow.hpp TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
if(MOONSTOW_BUNDLED)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/licences TYPE DOC)
endif()
install(DIRECTORY converters DESTINATION ${data_dir})

# For editors: lua-language-server takes this folder as a library.
install(DIRECTORY types/moonstow DESTINATION ${data_dir}/types)

if(EMSCRIPTEN)
  install(FILES src/core/os/moonstow.js DESTINATION lib)
  set(moonstow_link_flags "--js-library=\${libdir}/moonstow.js")
else()
  install(TARGETS moonstow_module LIBRARY DESTINATION ${MOONSTOW_MODULE_DIR})
  moonstow_path_between(module ${CMAKE_INSTALL_BINDIR} ${MOONSTOW_MODULE_DIR}/${moonstow_module_file})
  moonstow_configure_command(install/moonstow "${module}")
  install(PROGRAMS ${PROJECT_BINARY_DIR}/install/moonstow TYPE BIN)
endif()
if(WIN32)
  install(TARGETS moonstow_command)
endif()

list(JOIN moonstow_packages " " packages)
moonstow_path_between(headers ${CMAKE_INSTALL_LIBDIR} ${CMAKE_INSTALL_INCLUDEDIR})
configure_file(cmake/moonstow.pc.in install/moonstow.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/install/moonstow.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

configure_file(cmake/moonstow-config.cmake.in install/moonstow-config.cmake @ONLY)
write_basic_package_version_file(install/moonstow-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(EXPORT moonstow NAMESPACE moonstow:: FILE moonstow-targets.cmake DESTINATION ${package_dir})
install(FILES
  ${PROJECT_BINARY_DIR}/install/moonstow-config.cmake
  ${PROJECT_BINARY_DIR}/install/moonstow-config-version.cmake
  DESTINATION ${package_dir})
