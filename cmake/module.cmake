# The Lua module. The program that loads it supplies Lua itself. Sets moonstow_module_file.

# Objects made for link-time optimisation suit only the compiler that made them, so the module
# has its own set and the static library keeps machine code.
set(module_objects moonstow_objects)
if(moonstow_use_lto)
  set(module_objects moonstow_lto_objects)
  moonstow_add_objects(${module_objects})
  set_target_properties(${module_objects} PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
endif()

if(MOONSTOW_MODULE_FLAGS) # from a toolchain file, which is read before CMake sets its own
  set(CMAKE_SHARED_MODULE_CREATE_C_FLAGS ${MOONSTOW_MODULE_FLAGS})
endif()

# A module that holds the whole library.
function(moonstow_add_module target file_name)
  add_library(${target} MODULE ${ARGN} ${PROJECT_SOURCE_DIR}/src/launch/stay_loaded.c
    ${moonstow_other_objects})
  target_link_libraries(${target} PRIVATE ${module_objects})
  if(WIN32) # a DLL names the file that each of its imports comes from
    target_link_libraries(${target} PRIVATE ${MOONSTOW_LUA_LINK_LIBRARIES})
    target_link_options(${target} PRIVATE $<$<BOOL:${MINGW}>:-static-libgcc>)
  elseif(APPLE)
    target_link_options(${target} PRIVATE LINKER:-undefined,dynamic_lookup,-dead_strip)
  else()
    target_link_options(${target} PRIVATE LINKER:-z,nodelete,--gc-sections)
  endif()
  if(ANDROID) # whose loader looks for a symbol only in the libraries that the module names
    target_link_libraries(${target} PRIVATE ${MOONSTOW_LUA_LINK_LIBRARIES})
  endif()
  # The generator expression keeps Visual Studio from adding a folder for the configuration.
  set_target_properties(${target} PROPERTIES
    PREFIX ""
    OUTPUT_NAME ${file_name}
    LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>
    ARCHIVE_OUTPUT_NAME ${target}
    INTERPROCEDURAL_OPTIMIZATION ${moonstow_use_lto})
endfunction()

moonstow_add_module(moonstow_module moonstow)
set(moonstow_module_file moonstow${CMAKE_SHARED_MODULE_SUFFIX})

# Windows has no visibility. A list of the header's functions does the same for the DLL, and unlike
# `dllexport` it makes no program that links the static library export them.
if(WIN32)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/moonstow.h)
  file(READ src/moonstow.h header)
  string(REGEX MATCHALL "\nMOONSTOW_API [^(]*" exports "${header}")
  list(TRANSFORM exports REPLACE "^.*[ *]" "")
  list(JOIN exports "\n" exports)
  file(GENERATE OUTPUT exports.def CONTENT "EXPORTS\n${exports}\n")
  target_sources(moonstow_module PRIVATE ${PROJECT_BINARY_DIR}/exports.def)
endif()
