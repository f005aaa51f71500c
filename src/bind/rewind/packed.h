// The members of native structs as strings of bytes, which keep every bit on every Lua.
#ifndef MSL_REWIND_PACKED_H
#define MSL_REWIND_PACKED_H

#include "bind/vm/compat.h"

// Adds `pack_member`, `unpack_member` and `announce_struct` to the table on top of the stack.
void msl_open_packed_members(lua_State *L);

#endif
