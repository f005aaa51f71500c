// The smallest host that moonstow supports, for tests in C and C++.
#ifndef HOST_H
#define HOST_H

#ifdef __cplusplus
extern "C" {
#endif
#include <lauxlib.h>
#include <lualib.h>
#ifdef __cplusplus
}
#endif

#include "check.h"
#include "moonstow.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

static inline void open_library(lua_State *L, const char *name, lua_CFunction open) {
  lua_pushcfunction(L, open);
  lua_pushstring(L, name);
  lua_call(L, 1, 1);
  lua_setglobal(L, name);
}

// A state with no io, os, package, coroutine or debug, and with the module in a global.
static inline lua_State *new_host(void) {
  lua_State *L = luaL_newstate();
  CHECK(L);
  open_library(L, "_G", luaopen_base);
  open_library(L, "string", luaopen_string);
  open_library(L, "table", luaopen_table);
  open_library(L, "math", luaopen_math);
  lua_pushnil(L);
  lua_setglobal(L, "coroutine"); // which is part of the base library of 5.1
  moonstow_open(L);
  lua_setglobal(L, "moonstow");
  CHECK(lua_gettop(L) == 0);
  return L;
}

// Leaves the results on the stack.
static inline void run(lua_State *L, const char *script) {
  CHECK_THAT(luaL_dostring(L, script) == 0, "%s", lua_tostring(L, -1));
}

// Calls the function under `arguments` values on the stack, and expects it to raise.
static inline void check_raises(lua_State *L, int arguments, const char *words) {
  CHECK_THAT(lua_pcall(L, arguments, 0, 0) != 0, "nothing raised: %s", words);
  CHECK_THAT(strstr(lua_tostring(L, -1), words), "%s", lua_tostring(L, -1));
  lua_pop(L, 1);
}

#endif
