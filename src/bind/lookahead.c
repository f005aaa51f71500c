#include "bind/lookahead.h"

#include "bind/components.h"

// How many objects ahead each step runs. A step reads only what the one before it asked for.
enum { LISTS_AHEAD = 6, COMPONENTS_AHEAD = 3, STRUCTS_AHEAD = 1 };

// An allocator tends to put a table's slots, and the values that it was made with, just after it.
enum { TABLE_REACH = 18 * MSL_CACHE_LINE, STRUCT_REACH = 5 * MSL_CACHE_LINE };

static bool push_list(lua_State *L, int order, int64_t at, int64_t ahead) {
  at += ahead * MSL_ORDER_STRIDE;
  return msl_rawgeti(L, order, at + MSL_ORDER_COMPONENTS) == LUA_TTABLE;
}

static void fetch_id_and_list(lua_State *L, int order, int64_t at) {
  push_list(L, order, at, LISTS_AHEAD);
  msl_prefetch_value(L, -1);
  msl_rawgeti(L, order, at + (int64_t)LISTS_AHEAD * MSL_ORDER_STRIDE + MSL_ORDER_ID);
  msl_prefetch(lua_topointer(L, -1), MSL_SMALL_REACH);
}

// Returns whether any is not a table.
static bool fetch_components(lua_State *L, int order, int64_t at) {
  bool foreign = false;
  if (!push_list(L, order, at, COMPONENTS_AHEAD)) return false;
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    uintptr_t address = (uintptr_t)lua_topointer(L, -1);
    bool table = lua_istable(L, -1);
    // Lua keeps what it knows of a userdata just before the address that it gives out.
    msl_prefetch_at(table ? address : address - MSL_CACHE_LINE,
                    table ? TABLE_REACH : MSL_SMALL_REACH);
    foreign |= !table;
  }
  return foreign;
}

// Another userdata of a handle's size gives a useless hint, and nothing worse.
static void fetch_structs(lua_State *L, int order, int64_t at) {
  if (!push_list(L, order, at, STRUCTS_AHEAD)) return;
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    const msl_handle *handle = lua_touserdata(L, -1);
    if (handle && msl_rawlen(L, -1) == sizeof *handle) msl_prefetch(handle->instance, STRUCT_REACH);
  }
}

void msl_look_ahead(lua_State *L, int order, int64_t at) {
  int top = lua_gettop(L);
  fetch_id_and_list(L, order, at);
  if (fetch_components(L, order, at)) fetch_structs(L, order, at);
  lua_settop(L, top);
}
