// Shows the world to Lua, as the global table `engine`.
#ifndef SCRIPTING_H
#define SCRIPTING_H

#include <lua.h>

#include "world.h"

// May raise. The world must outlive the state.
void scripting_open(lua_State *L, World *world);

#endif
