// One spelling of the Lua C API for 5.1, LuaJIT, 5.3, 5.4 and 5.5.
#ifndef MSL_COMPAT_H
#define MSL_COMPAT_H

#include <lauxlib.h>
#include <lua.h>
#include <stdbool.h>
#include <stdint.h>

#define MSL_HAS_INTEGERS (LUA_VERSION_NUM >= 503)

// What lua_type gives for LuaJIT's cdata, which its headers do not name.
enum { MSL_TCDATA = 10 };

#if LUA_VERSION_NUM >= 503

// These five return the type of what they push.
#define msl_gettable lua_gettable
#define msl_getfield lua_getfield
#define msl_rawget lua_rawget
#define msl_rawgeti(L, table, index) lua_rawgeti(L, table, (lua_Integer)(index))
#define msl_rawseti(L, table, index) lua_rawseti(L, table, (lua_Integer)(index))
#define msl_rawgetp lua_rawgetp
#define msl_rawsetp lua_rawsetp
#define msl_rawlen(L, index) ((size_t)lua_rawlen(L, index))
#define msl_absindex lua_absindex
#define msl_isinteger lua_isinteger
#define msl_pushint64(L, value) lua_pushinteger(L, (lua_Integer)(value))
#define msl_pushglobals lua_pushglobaltable
// The value must be a table, as 5.1 demands.
#define msl_getuservalue(L, index) ((void)lua_getuservalue(L, index))
#define msl_setuservalue(L, index) ((void)lua_setuservalue(L, index))
// Pops a table and makes it the environment of the chunk at `index`.
#define msl_setchunkenv(L, index) ((void)lua_setupvalue(L, index, 1))

#else

static inline int msl_gettable(lua_State *L, int table) {
  lua_gettable(L, table);
  return lua_type(L, -1);
}

static inline int msl_getfield(lua_State *L, int table, const char *name) {
  lua_getfield(L, table, name);
  return lua_type(L, -1);
}

static inline int msl_rawget(lua_State *L, int table) {
  lua_rawget(L, table);
  return lua_type(L, -1);
}

static inline int msl_rawgeti(lua_State *L, int table, int64_t index) {
  lua_rawgeti(L, table, (int)index);
  return lua_type(L, -1);
}

static inline int msl_absindex(lua_State *L, int index) {
  return index > 0 || index <= LUA_REGISTRYINDEX ? index : lua_gettop(L) + index + 1;
}

static inline int msl_rawgetp(lua_State *L, int table, const void *key) {
  table = msl_absindex(L, table);
  lua_pushlightuserdata(L, (void *)key);
  return msl_rawget(L, table);
}

static inline void msl_rawsetp(lua_State *L, int table, const void *key) {
  table = msl_absindex(L, table);
  lua_pushlightuserdata(L, (void *)key);
  lua_insert(L, -2);
  lua_rawset(L, table);
}

#define msl_rawseti(L, table, index) lua_rawseti(L, table, (int)(index))
#define msl_rawlen lua_objlen
#define msl_isinteger(L, index) ((void)(L), (void)(index), 0)
#define msl_pushint64(L, value) lua_pushnumber(L, (lua_Number)(value))
#define msl_pushglobals(L) lua_pushvalue(L, LUA_GLOBALSINDEX)
#define msl_getuservalue lua_getfenv
#define msl_setuservalue(L, index) ((void)lua_setfenv(L, index))
#define msl_setchunkenv(L, index) ((void)lua_setfenv(L, index))

#endif

// Whether this Lua surely holds the integer exactly.
static inline bool msl_holds_integer(int64_t value) {
#if MSL_HAS_INTEGERS
  return (int64_t)(lua_Integer)value == value;
#else
  return value >= -(INT64_C(1) << 53) && value <= INT64_C(1) << 53;
#endif
}

// Has the collector work as if so much memory had been allocated, unless the host has stopped it.
static inline void msl_count_towards_collection(lua_State *L, size_t kilobytes) {
#if LUA_VERSION_NUM == 501
  // A step would start a cycle at once. An untouched block only brings the next cycle nearer.
  lua_newuserdata(L, kilobytes << 10);
  lua_pop(L, 1);
#elif LUA_VERSION_NUM >= 505
  if (lua_gc(L, LUA_GCISRUNNING)) lua_gc(L, LUA_GCSTEP, kilobytes << 10);
#else
  if (lua_gc(L, LUA_GCISRUNNING, 0)) lua_gc(L, LUA_GCSTEP, (int)kilobytes);
#endif
}

// A userdata that will never have a user value, which on 5.4 makes it smaller.
#if LUA_VERSION_NUM >= 504
#define msl_newbareuserdata(L, size) lua_newuserdatauv(L, size, 0)
#else
#define msl_newbareuserdata lua_newuserdata
#endif

// Sets each function in the table on top of the stack.
static inline void msl_setfuncs(lua_State *L, const luaL_Reg *functions) {
  for (; functions->name; functions++) {
    lua_pushcfunction(L, functions->func);
    lua_setfield(L, -2, functions->name);
  }
}

// The userdata at `index` if its metatable is the one registered as `name`, else NULL.
static inline void *msl_testudata(lua_State *L, int index, const char *name) {
  if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index)) return NULL;
  luaL_getmetatable(L, name);
  bool same = lua_rawequal(L, -1, -2);
  lua_pop(L, 2);
  return same ? lua_touserdata(L, index) : NULL;
}

#endif
