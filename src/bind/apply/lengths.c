#include "bind/apply/lengths.h"

#include "bind/apply/refill.h"

// A hole takes memory and no text, so a load has only so many to give.
enum { FREE_HOLES = 1 << 21, HOLES_PER_BYTE = 8 };

static bool can_afford(msl_load *load, const ms_json_node *length) {
  uint64_t budget = FREE_HOLES + (uint64_t)load->tape.size * HOLES_PER_BYTE;
  if (length->kind != MS_JSON_INTEGER || length->integer < 1 || length->integer > INT32_MAX / 2 ||
      load->holes + (uint64_t)length->integer > budget)
    return false;
  load->holes += (uint64_t)length->integer;
  return true;
}

int msl_array_size(msl_load *load, const ms_json_node *length, uint32_t items) {
  return length && can_afford(load, length) ? (int)length->integer : (int)items;
}

// From 5.4 on, a table remembers the length that it last gave. So the holes are filled for a
// moment.
bool msl_settle_length(msl_load *load, const ms_json_node *length, int table, bool is_live) {
  lua_State *L = load->job.L;
  if (!length || (int64_t)msl_rawlen(L, table) == length->integer) return true;
  if (!can_afford(load, length)) return false;
  lua_newtable(L);
  int holes = lua_gettop(L);
  for (int64_t key = 1; key < length->integer; key++) {
    bool is_hole = msl_rawgeti(L, table, key) == LUA_TNIL;
    lua_pop(L, 1);
    if (!is_hole) continue;
    lua_pushboolean(L, false);
    msl_rawseti(L, holes, key);
  }
  is_live ? msl_refill(load, table, holes, 0) : msl_copy_members(L, holes, table);
  (void)msl_rawlen(L, table);
  for (lua_pushnil(L); lua_next(L, holes);) {
    lua_pushvalue(L, -2);
    lua_replace(L, -2);
    lua_pushnil(L);
    lua_rawset(L, table);
  }
  lua_pop(L, 1);
  return (int64_t)msl_rawlen(L, table) == length->integer;
}
