#include "bind/lib/tables.h"

#include "bind/vm/raw.h"

// native.metatable(value) -> its metatable, even one that `__metatable` hides
static int raw_metatable(lua_State *L) {
  if (!lua_getmetatable(L, 1)) lua_pushnil(L);
  return 1;
}

// native.set_metatable(table, metatable), even if `__metatable` protects the one that it has
static int set_raw_metatable(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_settop(L, 2);
  lua_setmetatable(L, 1);
  return 0;
}

// native.table_like(table) -> an empty one that will have the same `#` once it has the same keys
static int table_like(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  size_t length = msl_rawlen(L, 1);
  size_t count = 0;
  for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) count++;
  lua_createtable(L, length / 1024 <= count ? (int)length : 0, (int)count);
  return 1;
}

// native.raw_copy(table) -> one with the same members and the same `#`
static int raw_copy(lua_State *L) {
  lua_settop(L, 1);
  table_like(L);
  msl_copy_members(L, 1, 2);
  return 1;
}

// native.identical(a, b) -> boolean
static int identical(lua_State *L) {
  lua_settop(L, 2);
  lua_pushboolean(L, msl_identical(L, 1, 2));
  return 1;
}

// native.has_just(table, members) -> whether the two have identical keys and values
static int has_just(lua_State *L) {
  enum { TABLE = 1, MEMBERS, KEY, VALUE };
  luaL_checktype(L, TABLE, LUA_TTABLE);
  luaL_checktype(L, MEMBERS, LUA_TTABLE);
  size_t count = 0;
  lua_settop(L, MEMBERS);
  for (lua_pushnil(L); lua_next(L, TABLE); lua_settop(L, KEY), count++) {
    lua_pushvalue(L, KEY);
    (void)msl_rawget(L, MEMBERS);
    if (!msl_identical(L, VALUE, VALUE + 1)) return 0;
  }
  for (lua_pushnil(L); lua_next(L, MEMBERS); lua_pop(L, 1))
    if (count-- == 0) return 0;
  lua_pushboolean(L, true);
  return 1;
}

// native.is_flat(table) -> whether none of its keys and values is a table
static int is_flat(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) {
    if (lua_istable(L, -1) || lua_istable(L, -2)) return 0;
  }
  lua_pushboolean(L, true);
  return 1;
}

void msl_open_tables(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"metatable", raw_metatable}, {"set_metatable", set_raw_metatable},
      {"table_like", table_like},   {"raw_copy", raw_copy},
      {"is_flat", is_flat},         {"identical", identical},
      {"has_just", has_just},       {NULL, NULL},
  };
  msl_setfuncs(L, functions);
}
