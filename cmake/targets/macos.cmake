# A toolchain file for macOS, with zig on PATH. Set MOONSTOW_PROCESSOR to x86_64 or arm64.
cmake_minimum_required(VERSION 3.19...3.25)
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR ${MOONSTOW_PROCESSOR})
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES MOONSTOW_PROCESSOR)

set(zig_target_x86_64 x86_64-macos.10.13)
set(zig_target_arm64 aarch64-macos.11.0)
set(CMAKE_C_COMPILER zig cc -target ${zig_target_${MOONSTOW_PROCESSOR}})
find_program(CMAKE_AR llvm-ar REQUIRED)
find_program(CMAKE_RANLIB llvm-ranlib REQUIRED)
set(MOONSTOW_LTO OFF CACHE BOOL "zig's linker for macOS has none")
set(MOONSTOW_MODULE_FLAGS -shared) # it has no -bundle either

# zig strips as it links, and so signs what is shipped.
set(CMAKE_C_FLAGS_INIT -g0)
set(CMAKE_MODULE_LINKER_FLAGS_INIT -s)
