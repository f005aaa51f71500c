// Reads the table of arguments that the library's own Lua passes to a C function.
#ifndef MSL_REQUEST_H
#define MSL_REQUEST_H

#include "bind/vm/argument.h"
#include "core/span.h"

// Valid for as long as the table keeps the string.
static inline ms_span msl_request_span(lua_State *L, int table, const char *name) {
  ms_span span = {0};
  if (msl_getfield(L, table, name) == LUA_TSTRING) span.at = lua_tolstring(L, -1, &span.size);
  lua_pop(L, 1);
  return span;
}

static inline bool msl_request_flag(lua_State *L, int table, const char *name) {
  lua_getfield(L, table, name);
  bool flag = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return flag;
}

static inline void *msl_request_userdata(lua_State *L, int table, const char *name) {
  lua_getfield(L, table, name);
  void *userdata = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return userdata;
}

static inline size_t msl_request_count(lua_State *L, int table, const char *name, size_t fallback) {
  size_t count = msl_getfield(L, table, name) == LUA_TNIL ? fallback : msl_to_byte_count(L, -1);
  lua_pop(L, 1);
  return count;
}

#endif
