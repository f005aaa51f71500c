# An engine whose Lua is a target of its own, and is not the one that moonstow would look for.
cmake_minimum_required(VERSION 3.16)
project(game C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(ENGINE_LUA REQUIRED IMPORTED_TARGET lua5.3)
add_library(lua INTERFACE)
target_link_libraries(lua INTERFACE PkgConfig::ENGINE_LUA)

add_subdirectory(../.. moonstow)

add_executable(game main.c)
target_link_libraries(game PRIVATE moonstow::moonstow)
install(TARGETS game)
