// The binding for sol2, on a double whose userdata start with a pointer, as sol2's do.
#include "host.h"

enum { OBJECT_SIZE = 64 * sizeof(void *) };

static void **words_of(lua_State *L) {
  return lua_touserdata(L, 1);
}

// box(metatable, address?) -> userdata, its address. Given none, it points into itself.
static int box(lua_State *L) {
  void *address = lua_touserdata(L, 2);
  size_t size = sizeof address + OBJECT_SIZE;
  void **words = memset(lua_newuserdata(L, size), 0, size);
  words[0] = address ? address : words + 1;
  lua_pushvalue(L, 1);
  lua_setmetatable(L, -2);
  lua_pushlightuserdata(L, words[0]);
  return 2;
}

// peek(userdata_or_address) -> the address that it starts with
static int peek(lua_State *L) {
  lua_pushlightuserdata(L, *words_of(L));
  return 1;
}

// poke(address, ...): writes addresses there
static int poke(lua_State *L) {
  for (int i = 2; i <= lua_gettop(L); i++) words_of(L)[i - 2] = lua_touserdata(L, i);
  return 0;
}

// advance(address, words) -> address
static int advance(lua_State *L) {
  lua_pushlightuserdata(L, words_of(L) + luaL_checkinteger(L, 2));
  return 1;
}

int main(void) {
  lua_State *L = new_host();
  lua_register(L, "box", box);
  lua_register(L, "peek", peek);
  lua_register(L, "poke", poke);
  lua_register(L, "advance", advance);
  lua_pushvalue(L, LUA_REGISTRYINDEX);
  lua_setglobal(L, "registry");
  run(L, "dofile 'spec/c/sol2/double.lua'; dofile 'spec/c/sol2/scene.lua'");
  run(L, "dofile 'spec/c/sol2/copies.lua'");
  lua_close(L);
  return 0;
}
