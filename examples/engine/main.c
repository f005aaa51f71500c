// A small engine whose components are C structs, driven by game.lua.
#include <lauxlib.h>
#include <lualib.h>
#include <moonstow.h>
#include <stdio.h>

#include "scripting.h"

#ifndef GAME_FOLDER
#define GAME_FOLDER "."
#endif

// Runs protected, since opening moonstow and describing structs raise as Lua's own API does.
static int play(lua_State *L) {
  luaL_openlibs(L);
  moonstow_open(L);
  scripting_open(L, lua_touserdata(L, 1));
  if (luaL_loadfile(L, GAME_FOLDER "/game.lua") != 0) return lua_error(L);
  lua_pushliteral(L, GAME_FOLDER);
  lua_call(L, 1, 0);
  return 0;
}

int main(void) {
  World world = {0};
  lua_State *L = luaL_newstate();
  if (!L) return 1;
  lua_pushcfunction(L, play);
  lua_pushlightuserdata(L, &world);
  int failed = lua_pcall(L, 1, 0, 0) != 0;
  if (failed) (void)fprintf(stderr, "engine: %s\n", lua_tostring(L, -1));
  lua_close(L);
  while (world.first) world_remove(&world, world.first);
  return failed;
}
