// Opening the library in a Lua whose numbers are not those of the headers that it was built with.
#include "host.h"

#if LUA_VERSION_NUM >= 503
void __real_luaL_checkversion_(lua_State *L, lua_Number version, size_t sizes); // NOLINT

// Lua is told the sizes that a build with 32-bit integers and floats would tell it, or the reverse.
void __wrap_luaL_checkversion_(lua_State *L, lua_Number version, size_t sizes) { // NOLINT
  enum { SMALL = 4 * 16 + 4, LARGE = 8 * 16 + 8 };
  __real_luaL_checkversion_(L, version, sizes == SMALL ? LARGE : SMALL);
}
#else
lua_Number __real_lua_tonumber(lua_State *L, int index); // NOLINT

// As in a Lua whose numbers are floats.
lua_Number __wrap_lua_tonumber(lua_State *L, int index) { // NOLINT
  return (float)__real_lua_tonumber(L, index);
}
#endif

int main(void) {
  lua_State *L = luaL_newstate();
  CHECK(L);
  lua_pushcfunction(L, luaopen_moonstow);
  check_raises(L, 0, "and this is another Lua (");
  lua_close(L);
  return 0;
}
