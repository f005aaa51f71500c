// What the markers of a text would let it do to the game, which is asked before any of it is
// loaded.
#ifndef MSL_POWERS_H
#define MSL_POWERS_H

#include "bind/vm/compat.h"

// Adds `powers_of` to the table on top of the stack.
void msl_open_powers(lua_State *L);

#endif
