// A 64-bit integer that this Lua cannot hold, on its way through plain data from one text to
// another.
#ifndef MSL_WIDE_H
#define MSL_WIDE_H

#include "bind/vm/compat.h"

typedef struct {
  uint64_t magnitude;
  bool negative;
} msl_wide;

// Equal ones are `==`.
void msl_push_wide(lua_State *L, msl_wide wide);

// NULL for any other value.
const msl_wide *msl_to_wide(lua_State *L, int index);

#endif
