#include "bind/lib/program.h"

#include "bind/lib/boxes.h"
#include "bind/lib/changes.h"
#include "bind/lib/code_hash.h"
#include "bind/lib/frames.h"
#include "bind/lib/functions.h"
#include "bind/lib/likeness.h"
#include "bind/lib/record.h"
#include "bind/lib/record_bytes.h"
#include "bind/lib/steps.h"
#include "bind/lib/walk.h"

// globals() -> the table of globals, whatever `_G` has been set to
static int globals(lua_State *L) {
  msl_pushglobals(L);
  return 1;
}

// loaded_modules() -> what `package.loaded` is, also in a host that hides `package`
static int loaded_modules(lua_State *L) {
  if (msl_getfield(L, LUA_REGISTRYINDEX, "_LOADED") != LUA_TTABLE) lua_newtable(L);
  return 1;
}

// generator_state(math.random, bytes) -> the bytes that it had | nothing, if it keeps none
//
// Lua 5.4, 5.5 and LuaJIT keep four words in a userdata, which is the function's first upvalue.
static int generator_state(lua_State *L) {
  enum { SIZE = 32 };
  size_t size = 0;
  const char *bytes = luaL_optlstring(L, 2, NULL, &size);
  if (!lua_iscfunction(L, 1) || !lua_getupvalue(L, 1, 1) || lua_type(L, -1) != LUA_TUSERDATA ||
      msl_rawlen(L, -1) != SIZE || lua_getmetatable(L, -1))
    return 0;
  void *state = lua_touserdata(L, -1);
  lua_pushlstring(L, state, SIZE);
  if (size == SIZE) memcpy(state, bytes, SIZE);
  return 1;
}

// code_hash(fn) -> what a record has as the code of that function
static int code_hash(lua_State *L) {
  msl_check_lua_function(L, 1);
  lua_settop(L, 1);
  lua_pushvalue(L, 1);
  lua_Debug info;
  lua_getinfo(L, ">S", &info);
  lua_pushinteger(L, (lua_Integer)msl_code_hash(L, &info));
  return 1;
}

void msl_open_program(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"walk", msl_walk},
      {"read_record", msl_read_record},
      {"generator_state", generator_state},
      {"code_hash", code_hash},
      {"step", msl_step},
      {"globals", globals},
      {"loaded_modules", loaded_modules},
      {NULL, NULL},
  };
  static const luaL_Reg *const methods[] = {msl_changes_methods, msl_record_bytes_methods,
                                            msl_likeness_methods, msl_steps_methods, NULL};
  msl_setfuncs(L, functions);
  msl_open_records(L, methods);
  msl_open_functions(L);
  msl_open_boxes(L);
  msl_open_frames(L);
}
