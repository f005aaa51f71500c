// A load that is done a slice of time at a time, between which the game goes on.
#ifndef MSL_APPLY_SLICES_H
#define MSL_APPLY_SLICES_H

#include "bind/vm/compat.h"

// Adds its functions to the table on top of the stack.
void msl_open_slices(lua_State *L);

#endif
