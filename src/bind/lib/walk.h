// Makes the record of a scan.
#ifndef MSL_WALK_H
#define MSL_WALK_H

#include "bind/vm/compat.h"

// native.walk(root, special, avoided, examine, foreign) -> record, values, suspects
int msl_walk(lua_State *L);

#endif
