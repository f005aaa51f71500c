# One test for each busted spec file, run by the interpreter that the module was built for.
add_subdirectory(c)

find_program(MOONSTOW_BUSTED busted)
if(NOT MOONSTOW_BUSTED OR NOT MOONSTOW_LUA_PROGRAM)
  add_test(NAME busted_and_lua_are_installed COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()

set(environment "LUA_CPATH=${PROJECT_BINARY_DIR}/?.so\;\;")
if(moonstow_preload)
  set(environment "${environment};LD_PRELOAD=${moonstow_preload}")
endif()

file(GLOB_RECURSE specs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_spec.lua)
foreach(spec IN LISTS specs)
  string(REGEX REPLACE "\\.lua$" "" name ${spec})
  add_test(NAME ${name}
    COMMAND ${MOONSTOW_LUA_PROGRAM} ${MOONSTOW_BUSTED} --output=plainTerminal spec/${spec}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" LABELS lua TIMEOUT 600)
endforeach()
