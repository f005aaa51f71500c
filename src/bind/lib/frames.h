// Reads and writes the frames of coroutines, through Lua's debug interface alone.
#ifndef MSL_FRAMES_H
#define MSL_FRAMES_H

#include "bind/vm/compat.h"

// Adds its functions to the table on top of the stack; none on Lua 5.1.
void msl_open_frames(lua_State *L);

#endif
