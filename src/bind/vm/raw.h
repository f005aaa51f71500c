// Comparing values and copying tables, with no metamethod run.
#ifndef MSL_RAW_H
#define MSL_RAW_H

#include "bind/vm/compat.h"

// As lua_rawequal, but NaN is itself, and 1 is not 1.0, nor 0.0 -0.0.
bool msl_identical(lua_State *L, int a, int b);

// `from` and `to` are absolute.
void msl_copy_members(lua_State *L, int from, int to);

#endif
