# Build against an installed moonstow: cmake -S . -B build -DCMAKE_PREFIX_PATH="PREFIX;ENTT_PREFIX"
cmake_minimum_required(VERSION 3.16)
project(hunt LANGUAGES C CXX)

find_package(moonstow REQUIRED)
find_package(EnTT REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LUA REQUIRED IMPORTED_TARGET ${moonstow_LUA})

add_executable(hunt main.cpp)
target_compile_features(hunt PRIVATE cxx_std_17)
target_compile_definitions(hunt PRIVATE "GAME_FOLDER=\"${PROJECT_SOURCE_DIR}\"")
target_link_libraries(hunt PRIVATE moonstow::moonstow EnTT::EnTT PkgConfig::LUA)
