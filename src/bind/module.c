// The module's entry point: gathers the C functions, then runs the embedded Lua on top of them.
#include <string.h>

#include "bind/apply/load.h"
#include "bind/apply/slices.h"
#include "bind/capture/save.h"
#include "bind/embedded.h"
#include "bind/lib/budget.h"
#include "bind/lib/chunks.h"
#include "bind/lib/codecs.h"
#include "bind/lib/envelope.h"
#include "bind/lib/indent.h"
#include "bind/lib/powers.h"
#include "bind/lib/program.h"
#include "bind/lib/prune.h"
#include "bind/lib/system.h"
#include "bind/lib/tables.h"
#include "bind/lib/tasks.h"
#include "bind/lib/userdata.h"
#include "bind/objects/value.h"
#include "bind/plan/plan.h"
#include "bind/rewind/copies.h"
#include "bind/rewind/packed.h"
#include "bind/scene/folding.h"
#include "bind/scene/lookahead.h"
#include "bind/scene/order.h"
#include "bind/vm/compat.h"
#include "moonstow.h"

enum { LOADED = 1, ENVIRONMENT = 2 }; // upvalues of the private `require`

// native.embedded(prefix) -> { [path] = text }
static int embedded_under(lua_State *L) {
  size_t size = 0;
  const char *prefix = luaL_checklstring(L, 1, &size);
  lua_newtable(L);
  for (const msl_embedded_file *file = msl_embedded_files; file->path; file++) {
    if (strncmp(file->path, prefix, size) != 0) continue;
    lua_pushlstring(L, (const char *)file->text, file->size);
    lua_setfield(L, -2, file->path);
  }
  return 1;
}

// The library's files find each other through this, so a host needs no `package` library.
static int require_embedded(lua_State *L) {
  const char *name = luaL_checkstring(L, 1);
  if (msl_getfield(L, lua_upvalueindex(LOADED), name) != LUA_TNIL) return 1;
  const char *chunk_name = lua_pushfstring(L, "@lua/%s.lua", luaL_gsub(L, name, ".", "/"));
  const msl_embedded_file *file = msl_embedded_files;
  while (file->path && strcmp(file->path, chunk_name + 1) != 0) file++;
  if (!file->path) return luaL_error(L, "moonstow has no part named '%s'", name);
  if (!msl_compile(L, (const char *)file->text, file->size, chunk_name)) return lua_error(L);
  msl_avoid_faulty_jit(L);
  lua_pushvalue(L, lua_upvalueindex(ENVIRONMENT));
  msl_setchunkenv(L, -2);
  lua_call(L, 0, 1);
  // A finalizer or a debug hook may have required it meanwhile, and there must be only one.
  if (msl_getfield(L, lua_upvalueindex(LOADED), name) != LUA_TNIL) return 1;
  lua_pop(L, 1);
  lua_pushvalue(L, -1);
  lua_setfield(L, lua_upvalueindex(LOADED), name);
  return 1;
}

static void push_native(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"embedded", embedded_under},
      {"sorted_keys", msl_sorted_keys},
      {"footprint", msl_footprint},
      {"find_in_order", msl_find_in_order},
      {NULL, NULL},
  };
  lua_newtable(L);
  msl_setfuncs(L, functions);
  msl_open_chunks(L);
  msl_open_budget(L);
  msl_open_codecs(L);
  msl_open_system(L);
  msl_open_envelope(L);
  msl_open_powers(L);
  msl_open_pruning(L);
  msl_open_folding(L);
  msl_open_tables(L);
  msl_open_tasks(L);
  msl_open_userdata(L);
  msl_open_indent(L);
  msl_open_program(L);
  msl_open_values(L);
  msl_open_plans(L);
  msl_open_name_filters(L);
  msl_open_runners(L);
  msl_open_copies(L);
  msl_open_copying_walk(L);
  msl_open_putting_back(L);
  msl_open_packed_members(L);
  msl_open_saving(L);
  msl_open_loading(L);
  msl_open_slices(L);
}

static void push_environment(lua_State *L) {
  lua_newtable(L);
  lua_newtable(L);
  msl_pushglobals(L);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
}

static int check_version(lua_State *L) {
#if LUA_VERSION_NUM >= 503
  luaL_checkversion(L);
#else
  lua_pushliteral(L, "16777217"); // the first integer that a float cannot hold
  if ((double)lua_tonumber(L, -1) != 16777217.0)
    return luaL_error(L, "its numbers are not doubles");
#endif
  return 0;
}

static void refuse_other_lua(lua_State *L) {
  lua_pushcfunction(L, check_version);
  if (lua_pcall(L, 0, 0, 0) == 0) return;
  luaL_error(L,
             "moonstow was built for " LUA_VERSION ", and this is "
             "another Lua (%s); build moonstow with the headers of the Lua that loads it",
             lua_tostring(L, -1));
}

int luaopen_moonstow(lua_State *L) {
  refuse_other_lua(L);
  push_environment(L);
  lua_newtable(L);
  push_native(L);
  lua_setfield(L, -2, "moonstow.native");
  lua_pushvalue(L, -2);
  lua_pushcclosure(L, require_embedded, 2); // environment, require
  lua_pushvalue(L, -1);
  lua_setfield(L, -3, "require");
  lua_pushliteral(L, "moonstow.init");
  lua_call(L, 1, 1);
  return 1;
}

// The table that `package.loaded` is, or will be if the host opens that library later.
static void push_loaded(lua_State *L) {
  if (msl_getfield(L, LUA_REGISTRYINDEX, "_LOADED") == LUA_TTABLE) return;
  lua_pop(L, 1);
  lua_newtable(L);
  lua_pushvalue(L, -1);
  lua_setfield(L, LUA_REGISTRYINDEX, "_LOADED");
}

void moonstow_open(lua_State *L) {
  push_loaded(L);
  if (msl_getfield(L, -1, "moonstow") != LUA_TTABLE) {
    lua_pop(L, 1);
    lua_pushcfunction(L, luaopen_moonstow);
    lua_call(L, 0, 1);
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, "moonstow");
  }
  lua_remove(L, -2);
}
