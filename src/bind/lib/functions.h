// What Lua's `debug` library tells of functions, for hosts that leave that library out.
#ifndef MSL_FUNCTIONS_H
#define MSL_FUNCTIONS_H

#include <lualib.h>

#include "bind/vm/compat.h"

// Lua 5.1 has neither lua_upvalueid nor lua_upvaluejoin.
#if LUA_VERSION_NUM > 501 || defined(LUA_JITLIBNAME)
#define MSL_SHARES_UPVALUES 1
#else
#define MSL_SHARES_UPVALUES 0
#endif

// 64-bit FNV-1a. Saves hold its results, so it can never change.
#define MSL_EMPTY_HASH UINT64_C(0xcbf29ce484222325)
uint64_t msl_hash_bytes(uint64_t hash, const void *bytes, size_t size);

void msl_check_lua_function(lua_State *L, int index);

// The number of the function's upvalue of that name, or 0.
int msl_find_upvalue(lua_State *L, int index, const char *wanted);

// Whether an upvalue of this name is there on every VM: it is not `_ENV`, nor of stripped code.
bool msl_is_scanned_upvalue(const char *name);

// Adds its functions to the table on top of the stack.
void msl_open_functions(lua_State *L);

#endif
