# Writes the command's launcher to `output`. `module` is the path from it to moonstow.so.
function(moonstow_configure_command output module)
  set(interpreter "/usr/bin/env lua")
  if(MOONSTOW_LUA_PROGRAM)
    set(interpreter "${MOONSTOW_LUA_PROGRAM}")
  endif()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/moonstow.lua.in ${output} @ONLY)
endfunction()

moonstow_configure_command(bin/moonstow ../moonstow.so)
