// Spells the steps of a scanned name. lua/moonstow/program/paths.lua reads them, and has the
// syntax.
#ifndef MSL_STEPS_H
#define MSL_STEPS_H

#include "bind/vm/compat.h"

// native.step(key, is_upvalue) -> string
int msl_step(lua_State *L);

extern const luaL_Reg msl_steps_methods[];

#endif
