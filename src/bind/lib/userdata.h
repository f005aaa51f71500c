// What a binding needs to know of another library's userdata, with no `debug` library.
#ifndef MSL_USERDATA_H
#define MSL_USERDATA_H

#include "bind/vm/compat.h"

// Adds `pointee`, `empty_like` and `registered` to the table on top of the stack.
void msl_open_userdata(lua_State *L);

#endif
