# Compiler settings for every target. Sets moonstow_use_lto, and moonstow_preload: the sanitizer
# runtime that an ordinary interpreter must preload to use this build's module.
include(CheckCCompilerFlag)
include(CheckIPOSupported)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wconversion $<$<BOOL:${MOONSTOW_WERROR}>:-Werror>)

# Saving is mostly calls into Lua's API; this takes a jump out of each one.
check_c_compiler_flag(-fno-plt MOONSTOW_HAS_NO_PLT)
if(MOONSTOW_HAS_NO_PLT)
  add_compile_options(-fno-plt)
endif()

set(moonstow_use_lto OFF)
if(MOONSTOW_LTO AND NOT MOONSTOW_SANITIZE AND CMAKE_BUILD_TYPE MATCHES "Rel")
  if(NOT DEFINED MOONSTOW_HAS_LTO)
    check_ipo_supported(RESULT supported LANGUAGES C)
    set(MOONSTOW_HAS_LTO ${supported} CACHE INTERNAL "")
  endif()
  set(moonstow_use_lto ${MOONSTOW_HAS_LTO})
endif()

if(MOONSTOW_SANITIZE)
  add_compile_options(
    -g -fsanitize=${MOONSTOW_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${MOONSTOW_SANITIZE})
endif()

if(MOONSTOW_SANITIZE MATCHES "address")
  set(runtime libasan.so)
  if(CMAKE_C_COMPILER_ID MATCHES "Clang")
    set(runtime libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so)
    add_link_options(-shared-libasan)
  endif()
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=${runtime}
    OUTPUT_VARIABLE moonstow_preload OUTPUT_STRIP_TRAILING_WHITESPACE)
  get_filename_component(CMAKE_BUILD_RPATH "${moonstow_preload}" DIRECTORY)
endif()
