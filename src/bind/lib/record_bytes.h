// A record as a save holds it. docs/format.md has the layout.
#ifndef MSL_RECORD_BYTES_H
#define MSL_RECORD_BYTES_H

#include "bind/vm/compat.h"

// native.read_record(bytes) -> record | nothing, if they are malformed
int msl_read_record(lua_State *L);

extern const luaL_Reg msl_record_bytes_methods[];

#endif
