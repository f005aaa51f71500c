#include "bind/plan/name_filter.h"

#include <string.h>

enum { FEWEST_BITS = 15, MOST_BITS = 30, BITS_FOR_A_NAME = 16 };

// What a filter's user value holds.
enum { KNOWN = 1, WORDS, LISTED };

static void note(msl_name_filter *filter, const void *address) {
  size_t bit = msl_hash_address(address, filter->bits);
  filter->words[bit / 64] |= UINT64_C(1) << bit % 64;
}

// Makes room for as many names again, and forgets those that have been collected.
static void rebuild(lua_State *L, int index) {
  msl_name_filter *filter = lua_touserdata(L, index);
  msl_getuservalue(L, index);
  lua_rawgeti(L, -1, KNOWN);
  int known = lua_gettop(L);
  size_t listed = msl_rawgeti(L, known - 1, LISTED) == LUA_TTABLE ? msl_rawlen(L, -1) : 0;
  size_t count = listed;
  for (lua_pushnil(L); lua_next(L, known); lua_pop(L, 1)) count++;
  int bits = FEWEST_BITS;
  while (bits < MOST_BITS && ((size_t)1 << bits) / BITS_FOR_A_NAME < 2 * count) bits++;
  size_t size = (size_t)1 << bits;
  uint64_t *words = memset(lua_newuserdata(L, size / 8), 0, size / 8);
  lua_rawseti(L, known - 1, WORDS);
  size_t capacity = size / BITS_FOR_A_NAME;
  *filter = (msl_name_filter){words, bits, capacity > 2 * count ? capacity - count : count};
  for (lua_pushnil(L); lua_next(L, known); lua_pop(L, 1)) note(filter, lua_topointer(L, -2));
  for (; listed > 0; listed--, lua_pop(L, 1)) {
    (void)msl_rawgeti(L, known + 1, (int64_t)listed);
    note(filter, lua_topointer(L, -1));
  }
  lua_pop(L, 3);
}

// native.name_filter(known) -> filter
static int new_name_filter(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_settop(L, 1);
  lua_newuserdata(L, sizeof(msl_name_filter));
  lua_createtable(L, WORDS, 0);
  lua_pushvalue(L, 1);
  lua_rawseti(L, -2, KNOWN);
  msl_setuservalue(L, 2);
  rebuild(L, 2);
  return 1;
}

// native.note_name(filter, value) follows each new key of `known`.
static int note_name(lua_State *L) {
  msl_name_filter *filter = lua_touserdata(L, 1);
  const void *address = lua_topointer(L, 2);
  if (msl_may_be_named(filter, address)) return 0;
  note(filter, address);
  if (filter->room == 0)
    rebuild(L, 1);
  else
    filter->room--;
  return 0;
}

// native.list_names(filter, values) gives the list of those that `known` has through its `__index`.
static int list_names(lua_State *L) {
  lua_settop(L, 2);
  msl_getuservalue(L, 1);
  lua_insert(L, 2);
  lua_rawseti(L, 2, LISTED);
  rebuild(L, 1);
  return 0;
}

void msl_open_name_filters(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"name_filter", new_name_filter},
      {"note_name", note_name},
      {"list_names", list_names},
      {NULL, NULL},
  };
  msl_setfuncs(L, functions);
}
