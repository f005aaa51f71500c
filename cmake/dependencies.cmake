# Finds Lua and the C libraries. Sets moonstow_libraries, and MOONSTOW_LUA_INCLUDE_DIRS,
# MOONSTOW_LUA_VERSION (such as 5.4) and, where they exist, _LINK_LIBRARIES and _PROGRAM.
if(MOONSTOW_BUNDLED AND (LUA_INCLUDE_DIR OR TARGET ${MOONSTOW_LUA}))
  find_package(PkgConfig QUIET)
else()
  find_package(PkgConfig REQUIRED)
endif()

# The system's part of moonstow_libraries, also as flags for moonstow.pc.
if(WIN32)
  set(moonstow_libraries bcrypt advapi32)
  set(moonstow_link_flags "-lbcrypt -ladvapi32")
elseif(NOT EMSCRIPTEN)
  find_package(Threads REQUIRED)
  set(moonstow_libraries Threads::Threads m)
  set(moonstow_link_flags "-pthread -lm")
endif()

if(MOONSTOW_BUNDLED)
  include(cmake/bundled.cmake)
else()
  set(moonstow_packages libdeflate spng)
  if(MOONSTOW_CRYPTO)
    list(APPEND moonstow_packages libsodium)
  endif()
  pkg_check_modules(MOONSTOW_CODECS REQUIRED IMPORTED_TARGET ${moonstow_packages})
  list(PREPEND moonstow_libraries PkgConfig::MOONSTOW_CODECS)
endif()

if(TARGET ${MOONSTOW_LUA}) # it brings its own headers and definitions
  message(STATUS "moonstow: building for the target ${MOONSTOW_LUA}")
  return()
elseif(NOT top_level AND NOT LUA_INCLUDE_DIR)
  message(STATUS "moonstow: building for the system's ${MOONSTOW_LUA}; "
    "for a Lua of your own, set MOONSTOW_LUA to its target")
endif()

# CMake's FindLua is avoided: it can pair one version's headers with another's library.
if(LUA_INCLUDE_DIR)
  set(MOONSTOW_LUA_INCLUDE_DIRS ${LUA_INCLUDE_DIR})
  set(MOONSTOW_LUA_LINK_LIBRARIES "${LUA_LIBRARY}")
else()
  pkg_check_modules(MOONSTOW_LUA REQUIRED ${MOONSTOW_LUA})
  if(NOT MOONSTOW_LUA_INCLUDE_DIRS)
    set(MOONSTOW_LUA_INCLUDE_DIRS ${MOONSTOW_LUA_INCLUDEDIR})
  endif()
endif()

if(WIN32 AND NOT MOONSTOW_LUA_LINK_LIBRARIES)
  message(FATAL_ERROR "Set LUA_LIBRARY to the import library of the game's Lua, such as lua51.lib.")
endif()

list(GET MOONSTOW_LUA_INCLUDE_DIRS 0 lua_headers)
if(NOT EXISTS "${lua_headers}/lua.h")
  message(FATAL_ERROR "There is no lua.h in ${lua_headers}; set LUA_INCLUDE_DIR to its folder.")
endif()
file(READ "${lua_headers}/lua.h" lua_header)
string(REGEX MATCH "LUA_VERSION_(NUM[ \t]+50|MINOR_N[ \t]+)([0-9])" lua_version "${lua_header}")
set(MOONSTOW_LUA_VERSION 5.${CMAKE_MATCH_2})

# The interpreter runs the command and the specs. Set MOONSTOW_LUA_PROGRAM to choose another.
if(NOT MOONSTOW_LUA_PROGRAM AND NOT CMAKE_CROSSCOMPILING)
  set(lua_names lua${MOONSTOW_LUA_VERSION} lua)
  if(EXISTS "${lua_headers}/luajit.h")
    set(lua_names luajit)
  endif()
  unset(found_lua_program CACHE)
  find_program(found_lua_program NAMES ${lua_names} NAMES_PER_DIR
    HINTS "${lua_headers}/../bin" "${lua_headers}/../../bin")
  set(MOONSTOW_LUA_PROGRAM ${found_lua_program})
endif()
