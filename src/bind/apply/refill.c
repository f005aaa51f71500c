#include "bind/apply/refill.h"

// The key is under the new value, on top of the stack. It pops that value.
static void set_member(msl_load *load, int table, uint32_t *kept_table) {
  lua_State *L = load->job.L;
  int value = lua_gettop(L);
  lua_pushvalue(L, value - 1);
  lua_rawget(L, table);
  if (!msl_identical(L, value, value + 1)) {
    if (!*kept_table) *kept_table = msl_keep(&load->job, table);
    msl_log_raw_member(&load->job, &load->undo, *kept_table, value - 1, value + 1);
    lua_pushvalue(L, value - 1);
    lua_pushvalue(L, value);
    lua_rawset(L, table);
  }
  lua_settop(L, value - 1);
}

static size_t count_members(lua_State *L, int table) {
  size_t count = 0;
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) count++;
  return count;
}

// Keys are added before any is removed, so that growing the table drops no slot that a rollback
// needs.
void msl_refill(msl_load *load, int table, int members, int scope) {
  lua_State *L = load->job.L;
  uint32_t kept_table = 0;
  size_t live_count = 0; // once a key has been removed
  for (lua_pushnil(L); lua_next(L, members);) set_member(load, table, &kept_table);
  if (!scope) return;
  for (lua_pushnil(L); lua_next(L, scope);) {
    lua_pushvalue(L, -2);
    lua_replace(L, -2);
    if (msl_rawget(L, members) != LUA_TNIL) {
      lua_pop(L, 1);
      continue;
    }
    if (!live_count) {
      live_count = count_members(L, table) + 1;
      msl_reserve_for_keys(&load->job, &load->undo, live_count);
    }
    set_member(load, table, &kept_table);
  }
}

void msl_replace_metatable(msl_load *load, int table) {
  lua_State *L = load->job.L;
  if (lua_topointer(L, -1) == msl_metatable_of(L, table)) {
    lua_pop(L, 1);
    return;
  }
  msl_log_metatable(&load->job, &load->undo, table);
  lua_setmetatable(L, table);
}

void msl_call_assigner(msl_load *load, int arguments) {
  lua_State *L = load->job.L;
  int table = lua_gettop(L) - arguments;
  lua_call(L, arguments, 3);
  if (lua_istable(L, table) && lua_istable(L, table + 1))
    msl_refill(load, table, table + 1, msl_table_or_none(L, table + 2));
  lua_settop(L, table - 1);
}
