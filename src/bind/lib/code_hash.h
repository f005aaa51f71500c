// Tells functions apart by their code, wherever in its file that code stands.
#ifndef MSL_CODE_HASH_H
#define MSL_CODE_HASH_H

#include "bind/vm/compat.h"

// For the Lua function on top of the stack, whose "S" is `info`. Lines and the names of locals do
// not count. Each VM gives other results.
uint32_t msl_code_hash(lua_State *L, const lua_Debug *info);

// An address that the closures of one function share, or NULL for a C function. It reads the VM's
// memory, so it is only for where msl_probe_tables is true.
const void *msl_direct_code(lua_State *L, int index);

#endif
