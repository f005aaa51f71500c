# Compiler settings for every target. Sets moonstow_use_lto, and moonstow_preload: the sanitizer
# runtime that an ordinary interpreter must preload to use this build's module.
include(CheckCCompilerFlag)
include(CheckIPOSupported)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(MSVC)
  add_compile_options(/W3 /utf-8 $<$<BOOL:${MOONSTOW_WERROR}>:/WX>)
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
else()
  add_compile_options(-Wall -Wextra -Wconversion $<$<BOOL:${MOONSTOW_WERROR}>:-Werror>)
endif()

if(CMAKE_SIZEOF_VOID_P LESS 8 AND NOT MSVC) # where an enum turns a ptrdiff_t unsigned
  add_compile_options(-Wno-sign-conversion)
endif()

if(MINGW)
  add_compile_definitions(__USE_MINGW_ANSI_STDIO=1) # the printf of C99
  add_compile_options(-Wno-float-conversion) # which its own isfinite and signbit set off
endif()

# GCC keeps AVX registers on the stack as if Windows aligned it to 32 bytes (its bug 54412).
if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wa,-muse-unaligned-vector-move)
endif()

# Saving is mostly calls into Lua's API; this takes a jump out of each one.
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  check_c_compiler_flag(-fno-plt MOONSTOW_HAS_NO_PLT)
  add_compile_options($<$<BOOL:${MOONSTOW_HAS_NO_PLT}>:-fno-plt>)
endif()

# GCC clears a struct of a hundred bytes with `rep stos`, which takes longer than a call of memset.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  check_c_compiler_flag(-mstringop-strategy=libcall MOONSTOW_HAS_STRINGOP_STRATEGY)
  add_compile_options($<$<BOOL:${MOONSTOW_HAS_STRINGOP_STRATEGY}>:-mstringop-strategy=libcall>)
endif()

# MinGW's linker would drop the functions that the DLL exports, and the web has no module.
set(moonstow_use_lto OFF)
if(MOONSTOW_LTO AND CMAKE_BUILD_TYPE MATCHES "Rel" AND NOT (MOONSTOW_SANITIZE OR MINGW OR EMSCRIPTEN))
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
