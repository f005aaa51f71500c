#include "bind/lib/userdata.h"

#include <string.h>

// native.pointee(userdata) -> the pointer that its memory starts with, as text
static int pointee(lua_State *L) {
  void *pointer = NULL;
  luaL_checktype(L, 1, LUA_TUSERDATA);
  if (msl_rawlen(L, 1) < sizeof pointer) return 0;
  memcpy((void *)&pointer, lua_touserdata(L, 1), sizeof pointer);
  lua_pushfstring(L, "%p", pointer);
  return 1;
}

// native.empty_like(smart_pointer) -> one of its type that holds nothing
// sol2's has the object's address, then two functions, and then the smart pointer itself.
static int empty_like(lua_State *L) {
  enum { WORD = sizeof(void *), FUNCTIONS = 2 * WORD };
  luaL_checktype(L, 1, LUA_TUSERDATA);
  size_t size = msl_rawlen(L, 1);
  luaL_argcheck(L, size > WORD + FUNCTIONS, 1, "not a smart pointer of sol2");
  char *empty = memset(lua_newuserdata(L, size), 0, size);
  memcpy(empty + WORD, (const char *)lua_touserdata(L, 1) + WORD, FUNCTIONS);
  if (lua_getmetatable(L, 1)) lua_setmetatable(L, -2);
  return 1;
}

// native.registered(prefix) -> the registry's tables whose keys start with `prefix`, by key
static int registered(lua_State *L) {
  enum { PREFIX = 1, FOUND, KEY, VALUE };
  size_t size = 0;
  const char *prefix = luaL_checklstring(L, PREFIX, &size);
  lua_settop(L, PREFIX);
  lua_newtable(L);
  for (lua_pushnil(L); lua_next(L, LUA_REGISTRYINDEX); lua_settop(L, KEY)) {
    if (lua_type(L, KEY) != LUA_TSTRING || !lua_istable(L, VALUE)) continue;
    if (strncmp(lua_tostring(L, KEY), prefix, size) == 0)
      lua_setfield(L, FOUND, lua_tostring(L, KEY));
  }
  return 1;
}

void msl_open_userdata(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"pointee", pointee}, {"empty_like", empty_like}, {"registered", registered}, {NULL, NULL}};
  msl_setfuncs(L, functions);
}
