cmake_minimum_required(VERSION 3.16)
project(moonstow VERSION 0.1.0 LANGUAGES C)

set(MOONSTOW_LUA lua5.4 CACHE STRING "The pkg-config name of the Lua to build for")
option(MOONSTOW_CRYPTO "Support encrypted saves, through libsodium" ON)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LUA REQUIRED ${MOONSTOW_LUA})
pkg_check_modules(CODECS REQUIRED IMPORTED_TARGET libdeflate spng libsodium)

file(GLOB sources CONFIGURE_DEPENDS src/core/*.c src/bind/*.c)
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS lua/*.lua converters/*.lua)
add_custom_command(
  OUTPUT embedded.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=embedded.c
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${scripts} cmake/embed.cmake
  VERBATIM)

add_library(objects OBJECT ${sources} embedded.c)
target_include_directories(objects PUBLIC src ${LUA_INCLUDE_DIRS})
target_compile_definitions(objects PRIVATE MOONSTOW_CRYPTO=$<BOOL:${MOONSTOW_CRYPTO}>)
target_compile_options(objects PRIVATE -Wall -Wextra -Wconversion)
target_link_libraries(objects PUBLIC PkgConfig::CODECS Threads::Threads m)

add_library(module MODULE)
add_library(static STATIC)
target_link_libraries(module PRIVATE objects)
target_link_libraries(static PUBLIC objects)
set_target_properties(module PROPERTIES PREFIX "" OUTPUT_NAME moonstow)
set_target_properties(static PROPERTIES OUTPUT_NAME moonstow)
