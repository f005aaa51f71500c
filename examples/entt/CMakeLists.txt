# cmake -S . -B build -DCMAKE_PREFIX_PATH="MOONSTOW_PREFIX;ENTT_PREFIX" -DSOL2_INCLUDE_DIR=sol2/include
cmake_minimum_required(VERSION 3.16)
project(hunt LANGUAGES C CXX)

find_package(moonstow REQUIRED)
find_package(EnTT REQUIRED)
find_path(SOL2_INCLUDE_DIR sol/sol.hpp REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LUA REQUIRED IMPORTED_TARGET ${moonstow_LUA})

add_executable(hunt main.cpp)
target_compile_features(hunt PRIVATE cxx_std_17)
target_compile_definitions(hunt PRIVATE SOL_ALL_SAFETIES_ON=1 "GAME_FOLDER=\"${PROJECT_SOURCE_DIR}\"")
target_include_directories(hunt SYSTEM PRIVATE ${SOL2_INCLUDE_DIR})
target_link_libraries(hunt PRIVATE moonstow::moonstow EnTT::EnTT PkgConfig::LUA)
