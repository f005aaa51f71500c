# Build against an installed moonstow: cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.16)
project(engine LANGUAGES C)

find_package(moonstow REQUIRED)

# The engine links Lua itself: the one that moonstow was built for.
find_package(PkgConfig REQUIRED)
pkg_check_modules(LUA REQUIRED IMPORTED_TARGET ${moonstow_LUA})

add_executable(engine main.c scripting.c world.c)
target_compile_features(engine PRIVATE c_std_11)
target_compile_definitions(engine PRIVATE "GAME_FOLDER=\"${PROJECT_SOURCE_DIR}\"")
target_link_libraries(engine PRIVATE moonstow::moonstow PkgConfig::LUA m)
