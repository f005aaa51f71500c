// Changes to a folder of saves, made at once or on the Lua state's one background thread, which
// also opens files for loads.
#ifndef MSL_TASKS_H
#define MSL_TASKS_H

#include "bind/vm/compat.h"

// Adds its functions to the table on top of the stack.
void msl_open_tasks(lua_State *L);

#endif
