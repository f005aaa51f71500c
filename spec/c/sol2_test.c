// The binding for sol2, on a double whose userdata start with a pointer, as sol2's do.
#include <stdint.h>

#include "host.h"

// box(address, metatable) -> userdata
static int box(lua_State *L) {
  uintptr_t words[5] = {(uintptr_t)luaL_checkinteger(L, 1)};
  memcpy(lua_newuserdata(L, sizeof words), words, sizeof words);
  lua_pushvalue(L, 2);
  lua_setmetatable(L, -2);
  return 1;
}

int main(void) {
  lua_State *L = new_host();
  lua_pushcfunction(L, box);
  lua_setglobal(L, "box");
  lua_pushvalue(L, LUA_REGISTRYINDEX);
  lua_setglobal(L, "registry");
  run(L, "dofile 'spec/c/sol2/double.lua'; dofile 'spec/c/sol2/scene.lua'");
  lua_close(L);
  return 0;
}
