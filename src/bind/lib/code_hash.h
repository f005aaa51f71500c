// Tells functions apart by their code, wherever in its file that code stands.
#ifndef MSL_CODE_HASH_H
#define MSL_CODE_HASH_H

#include "bind/vm/compat.h"

// For the Lua function on top of the stack, whose "S" is `info`. Lines and the names of locals do
// not count. Each VM gives other results.
uint32_t msl_code_hash(lua_State *L, const lua_Debug *info);

#endif
