// What Lua cannot ask of a table, or only slowly.
#ifndef MSL_LIB_TABLES_H
#define MSL_LIB_TABLES_H

#include "bind/vm/compat.h"

// Adds its functions to the table on top of the stack.
void msl_open_tables(lua_State *L);

#endif
