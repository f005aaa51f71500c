#include "bind/vm/raw.h"

#include <math.h>

static bool is_nan(lua_State *L, int index) {
  return lua_type(L, index) == LUA_TNUMBER && isnan(lua_tonumber(L, index));
}

bool msl_identical(lua_State *L, int a, int b) {
  if (!lua_rawequal(L, a, b)) return is_nan(L, a) && is_nan(L, b);
  if (lua_type(L, a) != LUA_TNUMBER) return true;
  if (msl_isinteger(L, a) || msl_isinteger(L, b)) return msl_isinteger(L, a) == msl_isinteger(L, b);
  return !signbit(lua_tonumber(L, a)) == !signbit(lua_tonumber(L, b));
}

void msl_copy_members(lua_State *L, int from, int to) {
  for (lua_pushnil(L); lua_next(L, from);) {
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
    lua_rawset(L, to);
  }
}
