#include "bind/plan/runner.h"

#include <string.h>

#include "bind/plan/job.h"
#include "bind/vm/request.h"

enum { SETTINGS = 1, HOOKS, RUNNER, CONSTANTS };

static size_t limit_at(lua_State *L, const char *name) {
  size_t limit = msl_request_count(L, SETTINGS, name, 0);
  // Offsets into a text are 32 bits wide.
  return limit < UINT32_MAX ? limit : UINT32_MAX - 1;
}

#define NAME_TABLE(constant, name) [MSL_##constant] = #name,
#define NAME_HOOK(constant, name) [MSL_HOOK_##constant] = #name,
#define NAME_KEY(constant, name) [MSL_KEY_##constant] = #name,

// Plain JSON needs no hooks, so its runner has `false` for each that its settings lack.
static void fill_constants(lua_State *L, msl_runner *runner) {
  static const char *const names[] = {MSL_KEYS(NAME_KEY) MSL_TABLES(NAME_TABLE)
                                          MSL_HOOKS(NAME_HOOK)};
  for (int constant = 1; constant < MSL_PROTECTED; constant++) {
    int from = constant < MSL_HOOK_PLAN_OF || lua_isnil(L, HOOKS) ? SETTINGS : HOOKS;
    if (constant <= MSL_KEY_ON_DESERIALIZED) {
      lua_pushstring(L, names[constant]);
      runner->keys[constant] = lua_tostring(L, -1);
    } else if (lua_isnil(L, from) || msl_getfield(L, from, names[constant]) == LUA_TNIL) {
      if (!lua_isnil(L, HOOKS)) luaL_error(L, "a runner needs '%s'", names[constant]);
      lua_pushboolean(L, false);
    }
    if (constant == MSL_LIST_MARK) runner->list_mark = lua_topointer(L, -1);
    if (constant == MSL_PLACEHOLDER) runner->placeholder = lua_topointer(L, -1);
    if (constant == MSL_NAME_FILTER) runner->names = lua_touserdata(L, -1);
    lua_rawseti(L, CONSTANTS, constant);
    lua_settop(L, CONSTANTS);
  }
  lua_pushcfunction(L, msl_run_protected);
  lua_rawseti(L, CONSTANTS, MSL_PROTECTED);
  lua_pushboolean(L, false);
  lua_rawseti(L, CONSTANTS, MSL_SPARE_LIST);
}

// native.runner(settings, hooks) -> runner
static int new_runner(lua_State *L) {
  luaL_checktype(L, SETTINGS, LUA_TTABLE);
  lua_settop(L, HOOKS);
  msl_runner *runner = memset(lua_newuserdata(L, sizeof *runner), 0, sizeof *runner);
  runner->max_bytes = limit_at(L, "max_bytes");
  runner->max_depth = limit_at(L, "max_depth");
  runner->identifies = msl_request_flag(L, SETTINGS, "identifies");
  // `identity` runs while a table is being read, which the direct reader could not survive.
  runner->direct = lua_toboolean(L, lua_upvalueindex(1)) && !runner->identifies;
  runner->inspects_plain_tables = msl_request_flag(L, SETTINGS, "inspects_plain_tables");
  runner->names_assets = msl_request_flag(L, SETTINGS, "names_assets");
  runner->finds_assets = msl_request_flag(L, SETTINGS, "finds_assets");
  runner->exact_json = msl_request_flag(L, SETTINGS, "box");
  runner->constants = MSL_FIRST_PLAN_CONSTANT - 1;
  // A list and nothing more: in Lua 5.1 and LuaJIT, a table that has other keys too can lose items
  // if memory runs out while it grows.
  lua_createtable(L, MSL_FIRST_PLAN_CONSTANT, 0);
  fill_constants(L, runner);
  msl_setuservalue(L, RUNNER);
  return 1;
}

void msl_open_runners(lua_State *L) {
  lua_pushboolean(L, msl_probe_tables(L));
  lua_pushvalue(L, -1);
  lua_setfield(L, -3, "reads_directly");
  lua_pushcclosure(L, new_runner, 1);
  lua_setfield(L, -2, "runner");
}
