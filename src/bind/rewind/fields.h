#ifndef MSL_REWIND_FIELDS_H
#define MSL_REWIND_FIELDS_H

#include "bind/vm/compat.h"

// Adds its functions to the table on top of the stack.
void msl_open_field_log(lua_State *L);

#endif
