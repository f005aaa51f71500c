cmake_minimum_required(VERSION 3.16)
project(moonstow VERSION 0.2.0 DESCRIPTION "Game saves for Lua" LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)

if(NOT DEFINED MOONSTOW_LUA AND NOT LUA_INCLUDE_DIR) # an engine's own Lua, under a usual name
  foreach(name Lua::Lua lua::lua Lua::Library lua_static lua-static liblua lualib lua54 lua53 lua51
      luajit::lib libluajit luajit lua)
    if(TARGET ${name} AND NOT DEFINED MOONSTOW_LUA)
      get_target_property(type ${name} TYPE)
      if(type MATCHES LIBRARY)
        set(MOONSTOW_LUA ${name})
      endif()
    endif()
  endforeach()
endif()
if(NOT DEFINED MOONSTOW_LUA AND NOT top_level)
  set(MOONSTOW_LUA lua5.4) # not cached, so that a target which is added later takes over
elseif(NOT DEFINED MOONSTOW_LUA)
  set(MOONSTOW_LUA lua5.4 CACHE STRING "The Lua to build for: a pkg-config name, or a target")
endif()
option(MOONSTOW_INSTALL "Have `cmake --install` install moonstow" ${top_level})
set(MOONSTOW_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(MOONSTOW_BUNDLED "Build the C libraries from source, and link them in" OFF)
option(MOONSTOW_CRYPTO "Support encrypted saves, through libsodium" ON)
option(MOONSTOW_DIRECT "Read the tables of Lua 5.4 and LuaJIT directly, where their layout is known" ON)
option(MOONSTOW_LTO "Optimise the module at link time, if the compiler can" ON)
option(MOONSTOW_WERROR "Treat compiler warnings as errors" OFF)

if(top_level AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/core/*.c src/bind/*.c)
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} lua/*.lua converters/*.lua
  lua/moonstow/cli/view/*)
list(FILTER scripts EXCLUDE REGEX "/\\.") # editors' lock files

# The list is a file of its own, so that deleting a script counts as a change too.
file(GENERATE OUTPUT scripts.txt CONTENT "${scripts}")
add_custom_command(
  OUTPUT embedded.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DLIST=scripts.txt -DOUTPUT=embedded.c
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${scripts} ${PROJECT_BINARY_DIR}/scripts.txt cmake/embed.cmake
  VERBATIM)
add_library(moonstow_scripts OBJECT embedded.c)
target_include_directories(moonstow_scripts PRIVATE src)

set(moonstow_definitions
  MOONSTOW_CRYPTO=$<BOOL:${MOONSTOW_CRYPTO}>
  MOONSTOW_DIRECT=$<BOOL:${MOONSTOW_DIRECT}>)

function(moonstow_add_objects name)
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PUBLIC src)
  target_include_directories(${name} SYSTEM PUBLIC ${MOONSTOW_LUA_INCLUDE_DIRS})
  target_compile_definitions(${name} PUBLIC ${moonstow_definitions})
  if(TARGET ${MOONSTOW_LUA})
    target_link_libraries(${name} PRIVATE ${MOONSTOW_LUA})
  endif()
  target_link_libraries(${name} PUBLIC ${moonstow_libraries} ${moonstow_bundled})
endfunction()

set(moonstow_other_objects moonstow_scripts ${moonstow_bundled})
list(TRANSFORM moonstow_other_objects REPLACE ".+" "$<TARGET_OBJECTS:\\0>")

moonstow_add_objects(moonstow_objects)
add_library(moonstow STATIC $<TARGET_OBJECTS:moonstow_objects> ${moonstow_other_objects})
add_library(moonstow::moonstow ALIAS moonstow)
target_include_directories(moonstow INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
target_link_libraries(moonstow PRIVATE ${moonstow_libraries})

if(TARGET ${MOONSTOW_LUA})
  target_link_libraries(moonstow PUBLIC ${MOONSTOW_LUA})
endif()

if(EMSCRIPTEN) # a page has no modules and no command
  target_link_options(moonstow INTERFACE
    --js-library=$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src/core/os>$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib>/moonstow.js)
elseif(NOT TARGET ${MOONSTOW_LUA}) # an engine's own Lua has no interpreter to load them
  include(cmake/module.cmake)
  include(cmake/command.cmake)
endif()
if(MOONSTOW_INSTALL AND NOT TARGET ${MOONSTOW_LUA})
  include(cmake/install.cmake)
endif()

# Tests and benchmarks are built only on request, and only they need their dependencies.
if(top_level AND EXISTS ${PROJECT_SOURCE_DIR}/spec) # a rock has neither
  enable_testing()
  add_subdirectory(spec)
  if(UNIX AND NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(bench)
  endif()
endif()
