// Makes the record of a scan, and finds what has changed since.
#ifndef MSL_WALK_H
#define MSL_WALK_H

#include "bind/vm/compat.h"

// native.walk(root, special, avoided, examine, foreign) -> record, values, suspects
int msl_walk(lua_State *L);

// The methods of a live record.
extern const luaL_Reg msl_walk_methods[];

#endif
