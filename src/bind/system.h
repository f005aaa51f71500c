// The operating system's files, clock and random bytes, for Lua.
#ifndef MSL_SYSTEM_H
#define MSL_SYSTEM_H

#include "bind/compat.h"

// The count of bytes at `index`: SIZE_MAX if it is absent or more than a size_t holds.
size_t msl_to_byte_count(lua_State *L, int index);

// Adds its functions to the table on top of the stack.
void msl_open_system(lua_State *L);

#endif
