#include "bind/lib/chunks.h"

#include <string.h>

bool msl_compile(lua_State *L, const char *text, size_t size, const char *chunk_name) {
  if (size == 0 || text[0] != LUA_SIGNATURE[0]) {
    return luaL_loadbuffer(L, text, size, chunk_name) == 0;
  }
  lua_pushfstring(L, "%s:1: expected Lua source, found bytecode", chunk_name + (*chunk_name != 0));
  return false;
}

// Pushes a member of LuaJIT's `jit` library, or nil. Without that library the compiler is off.
static void push_jit_member(lua_State *L, const char *name) {
  int top = lua_gettop(L);
  if (msl_getfield(L, LUA_REGISTRYINDEX, "_LOADED") == LUA_TTABLE &&
      msl_getfield(L, -1, "jit") == LUA_TTABLE) {
    lua_getfield(L, -1, name);
  } else {
    lua_pushnil(L);
  }
  lua_replace(L, top + 1);
  lua_settop(L, top + 1);
}

static bool jit_member_has(lua_State *L, const char *name, const char *part) {
  push_jit_member(L, name);
  bool found = lua_isstring(L, -1) && strstr(lua_tostring(L, -1), part) != NULL;
  lua_pop(L, 1);
  return found;
}

// For the function on top of the stack, and those inside it.
static void keep_from_jit(lua_State *L) {
  push_jit_member(L, "off");
  if (!lua_isfunction(L, -1)) {
    lua_pop(L, 1);
    return;
  }
  lua_pushvalue(L, -2);
  lua_pushboolean(L, true);
  // LuaJIT refuses this within a finalizer, where a save must still work.
  int status = lua_pcall(L, 2, 0, 0);
  if (status == LUA_ERRMEM) lua_error(L);
  if (status != 0) lua_pop(L, 1);
}

// Until April 2022, LuaJIT for x64 could miscompile `pairs` and crash (LuaJIT/LuaJIT#829). Every
// such build, Debian 12's among them, calls itself 2.1.0-beta3, as do some that are sound.
void msl_avoid_faulty_jit(lua_State *L) {
  if (jit_member_has(L, "version", "2.1.0-beta3") && jit_member_has(L, "arch", "x64")) {
    keep_from_jit(L);
  }
}

// native.load(text, chunk_name, environment) -> chunk | nil, message
static int load_text(lua_State *L) {
  size_t size = 0;
  const char *text = luaL_checklstring(L, 1, &size);
  luaL_checktype(L, 3, LUA_TTABLE);
  if (!msl_compile(L, text, size, luaL_checkstring(L, 2))) {
    lua_pushnil(L);
    lua_insert(L, -2);
    return 2;
  }
  lua_pushvalue(L, 3);
  msl_setchunkenv(L, -2);
  return 1;
}

// native.interpret(function)
static int interpret(lua_State *L) {
  lua_settop(L, 1);
  keep_from_jit(L);
  return 0;
}

// native.avoid_faulty_jit(function)
static int avoid_faulty_jit(lua_State *L) {
  lua_settop(L, 1);
  msl_avoid_faulty_jit(L);
  return 0;
}

void msl_open_chunks(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"load", load_text},
      {"interpret", interpret},
      {"avoid_faulty_jit", avoid_faulty_jit},
      {NULL, NULL},
  };
  msl_setfuncs(L, functions);
}
