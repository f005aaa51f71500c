// native.prune(first, second, may_have_scenes): see core/prune.h.
#ifndef MSL_PRUNE_H
#define MSL_PRUNE_H

#include "bind/vm/compat.h"

// Adds its function to the table on top of the stack.
void msl_open_pruning(lua_State *L);

#endif
