# One test for each busted spec file, run by the interpreter that the module was built for.
add_subdirectory(c)

if(EMSCRIPTEN) # spec/web/ runs them, in a browser
  return()
endif()

find_program(MOONSTOW_BUSTED busted)
if(NOT MOONSTOW_BUSTED OR NOT MOONSTOW_LUA_PROGRAM)
  add_test(NAME busted_and_lua_are_installed COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()

set(environment "LUA_CPATH=${PROJECT_BINARY_DIR}/?${CMAKE_SHARED_MODULE_SUFFIX}\;\;")
if(CMAKE_CROSSCOMPILING) # tools/targets.sh builds the specs' own modules beside the interpreter
  get_filename_component(folder ${MOONSTOW_LUA_PROGRAM} DIRECTORY)
  string(APPEND environment "${folder}/?${CMAKE_SHARED_MODULE_SUFFIX}")
endif()
if(moonstow_preload)
  set(environment "${environment};LD_PRELOAD=${moonstow_preload}")
endif()

file(GLOB_RECURSE specs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_spec.lua)

if(WIN32) # which has no POSIX shell
  list(FILTER specs EXCLUDE REGEX "^command/|^(mods|slots)/(links|process)_spec|^vm/strict_spec")
  set(options --helper=spec/windows/setup.lua)
else()
  list(FILTER specs EXCLUDE REGEX "^windows/")
endif()

if(CMAKE_SIZEOF_VOID_P LESS 8) # whose os.date may end in 2038
  list(APPEND options --filter-out=agrees.with.the.C.library)
endif()

foreach(spec IN LISTS specs)
  string(REGEX REPLACE "\\.lua$" "" name ${spec})
  add_test(NAME ${name}
    COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} ${MOONSTOW_LUA_PROGRAM} ${MOONSTOW_BUSTED}
            --output=plainTerminal ${options} spec/${spec}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" LABELS lua TIMEOUT 600)
  if(name MATCHES "/(process|damage|exactness)_spec") # the longest start first, so no core idles
    set_tests_properties(${name} PROPERTIES COST 100)
  endif()
endforeach()
