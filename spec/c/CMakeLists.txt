# Each *_test.c or *_test.cpp is a program. CTest builds them before it runs the first one.
if(NOT MOONSTOW_LUA_LINK_LIBRARIES)
  add_test(NAME lua_library_is_set COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()

file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_test.c *_test.cpp)

if(NOT CMAKE_CROSSCOMPILING) # else the toolchain file names the compiler, if there is one
  include(CheckLanguage)
  check_language(CXX)
endif()
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
else()
  list(FILTER tests EXCLUDE REGEX "\\.cpp$")
endif()

# The fault tests take the place of the C library's functions, by the names that glibc gives them.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  list(FILTER tests EXCLUDE REGEX "_faults_test\\.c$")
endif()

if(CMAKE_CROSSCOMPILING) # it would take an emulator many minutes
  list(FILTER tests EXCLUDE REGEX "/(memory|reentry)_faults_test\\.c$")
endif()
if(WIN32 OR EMSCRIPTEN) # there is no fork
  list(FILTER tests EXCLUDE REGEX "/exit_test\\.c$")
endif()
if(EMSCRIPTEN) # they run in Node.js, on the real files
  # There are no threads, and a `try` can take Lua's long jump for an exception.
  list(FILTER tests EXCLUDE REGEX "/(threads_test\\.c|(compound|map)_test\\.cpp)$")
  add_link_options(-sNODERAWFS -sALLOW_MEMORY_GROWTH -sEXIT_RUNTIME -sWASM_ASYNC_COMPILATION=0
    -sPRINTF_LONG_DOUBLE -O1)
endif()

add_custom_target(c_tests)
add_test(NAME build_c_tests COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target c_tests)
set_tests_properties(build_c_tests PROPERTIES FIXTURES_SETUP c_tests RUN_SERIAL ON)

foreach(source IN LISTS tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_include_directories(${name} SYSTEM PRIVATE ${MOONSTOW_LUA_INCLUDE_DIRS})
  target_compile_definitions(${name} PRIVATE ${moonstow_definitions})
  foreach(library IN LISTS moonstow_bundled)
    target_include_directories(${name} SYSTEM PRIVATE
      $<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>)
  endforeach()
  target_link_libraries(${name} PRIVATE moonstow ${moonstow_libraries} ${MOONSTOW_LUA_LINK_LIBRARIES})
  add_dependencies(c_tests ${name})
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED c_tests LABELS c TIMEOUT 600)
endforeach()

if(TARGET memory_faults_test) # the longest of all, which would otherwise start last and run alone
  set_tests_properties(memory_faults_test PROPERTIES COST 1000)
endif()

foreach(test compound_test map_test) # they use moonstow.hpp; moonstow.h has to suit older compilers
  if(TARGET ${test})
    target_compile_features(${test} PRIVATE cxx_std_17)
  endif()
endforeach()

# The number code again, as it is for a compiler with no 128-bit integers or intrinsics.
set(number_sources halfway.c number_format.c number_parse.c powers.c)
list(TRANSFORM number_sources PREPEND ${PROJECT_SOURCE_DIR}/src/core/)
add_executable(number_portable_test EXCLUDE_FROM_ALL core/number_test.c ${number_sources})
target_include_directories(number_portable_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(number_portable_test PRIVATE MS_PORTABLE)
target_link_libraries(number_portable_test PRIVATE $<$<BOOL:${UNIX}>:m>)
add_dependencies(c_tests number_portable_test)
add_test(NAME number_portable_test COMMAND number_portable_test)
set_tests_properties(number_portable_test PROPERTIES FIXTURES_REQUIRED c_tests LABELS c)

function(moonstow_wrap test)
  if(TARGET ${test})
    list(TRANSFORM ARGN PREPEND "LINKER:--wrap=")
    target_link_options(${test} PRIVATE ${ARGN})
  endif()
endfunction()

moonstow_wrap(os_faults_test openat64 read write fsync flock close stat64 fstat64 fstatat64
  fchown fchmod mkdir renameat unlinkat opendir readdir64 closedir getcwd getentropy pthread_create)
moonstow_wrap(memory_faults_test malloc calloc realloc free libdeflate_alloc_compressor
  libdeflate_alloc_decompressor spng_ctx_new fsync)
moonstow_wrap(reentry_faults_test fsync)
moonstow_wrap(number_faults_test luaL_checkversion_ lua_tonumber)
