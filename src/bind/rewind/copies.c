// Copying tables, and the walk that finds all those that a value leads to.
#include "bind/rewind/copies.h"

#include "bind/plan/name_filter.h"
#include "bind/vm/result.h"

static const char NAME[] = "moonstow.copies";

enum { BATCH = 32, FETCHED_MEMBERS = 16 };

typedef struct {
  size_t listed, rows, members; // in bytes
} sizes;

static void free_bookkeeping(msl_copies *copies) {
  ms_address_map_free(&copies->addresses);
  copies->addresses = (ms_address_map){0};
  ms_buffer_free(&copies->queue);
}

static int free_copies(lua_State *L) {
  msl_copies *copies = lua_touserdata(L, 1);
  free_bookkeeping(copies);
  ms_buffer_free(&copies->listed);
  ms_buffer_free(&copies->rows);
  ms_buffer_free(&copies->members);
  ms_buffer_free(&copies->changed_rows);
  ms_buffer_free(&copies->added_members);
  *copies = (msl_copies){0};
  return 0;
}

msl_copies *msl_enter_copies(lua_State *L) {
  msl_copies *copies = luaL_checkudata(L, MSL_COPIES, NAME);
  msl_getuservalue(L, MSL_COPIES);
  lua_insert(L, MSL_COPIES_LIST);
  return copies;
}

void *msl_extend_or_raise(lua_State *L, ms_buffer *buffer, size_t size) {
  void *room = ms_buffer_extend(buffer, size);
  if (MS_UNLIKELY(!room)) luaL_error(L, "not enough memory");
  return room;
}

MS_INLINE const void *address_of(uint64_t identity) {
  return (const void *)(uintptr_t)identity; // NOLINT(performance-no-int-to-ptr)
}

// The collector must not run while a direct cursor is open, and none of these pushes lets it.
static void push_any_direct(lua_State *L, const msl_item *item) {
  if (item->type >= MSL_ITEM_STRING) {
    msl_push_direct(L, item);
  } else if (item->type == MSL_ITEM_INTEGER) {
    msl_pushint64(L, item->integer);
  } else if (item->type == MSL_ITEM_REAL) {
    lua_pushnumber(L, item->real);
  } else {
    lua_pushboolean(L, item->type == MSL_ITEM_TRUE);
  }
}

// The number of the cursor's key or value in the list, to which it is added if it is new.
MS_INLINE uint32_t list_item(msl_copies *copies, const msl_cursor *cursor, const msl_item *item,
                             bool is_key, bool direct) {
  uint64_t identity = msl_identity_of(cursor, item, is_key, direct);
  uint32_t *recent = copies->recent + msl_hash_address(address_of(identity), MSL_RECENT_BITS);
  const msl_listed *known = *recent ? msl_listed_at(copies, *recent) : NULL;
  if (known && known->identity == identity && known->type == item->type) return *recent;
  uint32_t number = 0;
  uint32_t *slot = NULL;
  // A number as a key is listed each time, as the map would give it a page of its own.
  if (item->type >= MSL_ITEM_STRING) {
    slot = ms_address_slot(&copies->addresses, address_of(identity));
    if (MS_UNLIKELY(!slot)) return (uint32_t)luaL_error(cursor->L, "not enough memory");
    for (number = *slot; number; number = known->next) {
      known = msl_listed_at(copies, number);
      if (known->identity == identity && known->type == item->type) return *recent = number;
    }
  }
  number = (uint32_t)MS_COUNT(msl_listed, copies->listed) + 1;
  direct ? push_any_direct(cursor->L, item) : lua_pushvalue(cursor->L, is_key ? -2 : -1);
  msl_rawseti(cursor->L, MSL_COPIES_LIST, number);
  *(msl_listed *)msl_extend_or_raise(cursor->L, &copies->listed, sizeof(msl_listed)) =
      (msl_listed){identity, slot ? *slot : 0, .type = (uint8_t)item->type};
  if (slot) *slot = number;
  return item->type == MSL_ITEM_TABLE ? number : (*recent = number);
}

// The same for the value on top of the stack.
static uint32_t list_top(lua_State *L, msl_copies *copies) {
  msl_item item = msl_item_at(L, -1, lua_type(L, -1));
  return list_item(copies, &(msl_cursor){.L = L}, &item, false, false);
}

MS_INLINE void meet(lua_State *L, msl_copies *copies, uint32_t number) {
  msl_listed *listed = msl_listed_at(copies, number);
  if (listed->met || listed->type < MSL_ITEM_TABLE) return;
  *(uint32_t *)msl_extend_or_raise(L, &copies->queue, sizeof number) = number;
  listed->met = true;
}

// Adds a row for a table, which is on top of the stack unless it is read directly. Returns whether
// the table has a callback among its own members.
MS_INLINE bool copy_members(lua_State *L, msl_copies *copies, msl_copied_row row, bool direct) {
  const void *table = address_of(msl_listed_at(copies, row.table)->identity);
  msl_cursor cursor = msl_open_cursor(L, table, direct ? 0 : lua_gettop(L), direct);
  bool has_callback = false;
  msl_item key = {0};
  msl_item value = {0};
  row.first_member = MS_COUNT(msl_copied_member, copies->members);
  *(msl_copied_row *)msl_extend_or_raise(L, &copies->rows, sizeof row) = row;
  while (msl_next(&cursor, &key, &value, direct)) {
    msl_copied_member member = {.type = (uint8_t)value.type};
    member.positioned = msl_to_position(&key, &member.key);
    if (!member.positioned) {
      member.key = list_item(copies, &cursor, &key, true, direct);
      has_callback |= msl_listed_at(copies, member.key)->callback;
    }
    if (value.type >= MSL_ITEM_STRING) {
      member.type = MSL_COPY_LISTED;
      member.value = list_item(copies, &cursor, &value, false, direct);
    } else if (value.type > MSL_ITEM_TRUE) {
      member.value = value.bits;
    }
    *(msl_copied_member *)msl_extend_or_raise(L, &copies->members, sizeof member) = member;
  }
  return has_callback;
}

static bool add_row(lua_State *L, msl_copies *copies, msl_copied_row row) {
  if (copies->direct) return copy_members(L, copies, row, true);
  msl_rawgeti(L, MSL_COPIES_LIST, row.table);
  bool has_callback = copy_members(L, copies, row, false);
  lua_pop(L, 1);
  return has_callback;
}

static uint32_t list_metatable(lua_State *L, msl_copies *copies, uint32_t table) {
  if (copies->direct) {
    const void *own = address_of(msl_listed_at(copies, table)->identity);
    msl_item metatable = {MSL_ITEM_TABLE, .table = msl_direct_metatable(own)};
    return metatable.table ? list_item(copies, &(msl_cursor){.L = L}, &metatable, false, true) : 0;
  }
  int top = lua_gettop(L);
  msl_rawgeti(L, MSL_COPIES_LIST, table);
  uint32_t number = lua_getmetatable(L, -1) ? list_top(L, copies) : 0;
  lua_settop(L, top);
  return number;
}

// The arguments of `copy_reachable`.
enum { VALUE = MSL_COPIES_ARGUMENTS, JUDGE, OTHERS, KNOWN, FILTER, ASKS_ALWAYS };

static bool is_named(lua_State *L, const msl_name_filter *filter, uint32_t number,
                     const msl_listed *listed) {
  if (!msl_may_be_named(filter, address_of(listed->identity))) return false;
  msl_rawgeti(L, MSL_COPIES_LIST, number);
  bool named = msl_rawget(L, KNOWN) != LUA_TNIL;
  lua_pop(L, 1);
  return named;
}

// Whether the table's raw members are all that there is to it.
static bool is_plain(lua_State *L, msl_copies *copies, msl_copied_row row, bool asks_always) {
  if (!row.metatable && !asks_always) return true;
  if (row.metatable && msl_listed_at(copies, row.metatable)->judged)
    return msl_listed_at(copies, row.metatable)->plain;
  lua_pushvalue(L, JUDGE);
  msl_rawgeti(L, MSL_COPIES_LIST, row.table);
  lua_call(L, 1, 2);
  bool plain = lua_toboolean(L, -2);
  if (row.metatable && lua_toboolean(L, -1)) {
    msl_listed_at(copies, row.metatable)->judged = true;
    msl_listed_at(copies, row.metatable)->plain = plain;
  }
  lua_pop(L, 2);
  return plain;
}

// Copies a table and meets its members, unless it needs Lua's help.
static bool walk_table(lua_State *L, msl_copies *copies, uint32_t number, bool asks_always) {
  msl_copied_row row = {number, list_metatable(L, copies, number), 0};
  if (!is_plain(L, copies, row, asks_always)) return false;
  size_t first = MS_COUNT(msl_copied_member, copies->members);
  if (add_row(L, copies, row) && row.metatable) {
    copies->rows.size -= sizeof row;
    copies->members.size = first * sizeof(msl_copied_member);
    return false;
  }
  msl_listed_at(copies, number)->walked = true;
  for (size_t i = first; i < MS_COUNT(msl_copied_member, copies->members); i++) {
    const msl_copied_member *member = MS_ARRAY(msl_copied_member, copies->members) + i;
    if (!member->positioned) meet(L, copies, member->key);
    if (member->type == MSL_COPY_LISTED) meet(L, copies, (uint32_t)member->value);
  }
  return true;
}

// LuaJIT looks into each table that is put in the list.
MS_INLINE void fetch_members(const void *table) {
  msl_cursor cursor = msl_open_cursor(NULL, table, 0, true);
  msl_item key = {0};
  msl_item value = {0};
  for (int i = 0; i < FETCHED_MEMBERS && msl_next(&cursor, &key, &value, true); i++)
    if (value.type == MSL_ITEM_TABLE) ms_prefetch((uintptr_t)value.table, 1);
}

// Takes the objects that were met last, since they lie near those just copied. It takes several, so
// that the processor can fetch them all at once.
static size_t take_batch(msl_copies *copies, uint32_t *batch) {
  size_t waiting = MS_COUNT(uint32_t, copies->queue);
  size_t count = waiting < BATCH ? waiting : BATCH;
  copies->queue.size -= count * sizeof *batch;
  for (size_t i = 0; i < count; i++) {
    batch[i] = MS_ARRAY(uint32_t, copies->queue)[waiting - count + i];
    ms_prefetch((uintptr_t)msl_listed_at(copies, batch[i])->identity, MS_CACHE_LINE);
  }
  for (size_t i = 0; copies->direct && i < count; i++) {
    const msl_listed *listed = msl_listed_at(copies, batch[i]);
    if (listed->type == MSL_ITEM_TABLE) msl_prefetch_slots(address_of(listed->identity));
  }
  for (size_t i = 0; LUA_VERSION_NUM == 501 && copies->direct && i < count; i++) {
    const msl_listed *listed = msl_listed_at(copies, batch[i]);
    if (listed->type == MSL_ITEM_TABLE) fetch_members(address_of(listed->identity));
  }
  return count;
}

static void copy_once(lua_State *L, msl_copies *copies, uint32_t number) {
  msl_listed *listed = msl_listed_at(copies, number);
  if (listed->walked || listed->copied) return;
  listed->copied = true;
  add_row(L, copies, (msl_copied_row){number, list_metatable(L, copies, number), 0});
}

static void meet_tables_of(lua_State *L, msl_copies *copies, const msl_copies *earlier) {
  msl_getuservalue(L, VALUE);
  for (size_t i = 0; i < MS_COUNT(msl_copied_row, earlier->rows); i++) {
    uint32_t table = MS_ARRAY(msl_copied_row, earlier->rows)[i].table;
    msl_rawgeti(L, -1, table);
    uint32_t number = list_top(L, copies);
    lua_pop(L, 1);
    if (msl_listed_at(earlier, table)->walked) {
      meet(L, copies, number);
    } else {
      copy_once(L, copies, number);
    }
  }
}

// native.copy_reachable(copies, value, judge, others, known, filter, asks_always)
// Copies each plain table that the value leads to, and adds to the list `others` each object that
// is none. If `value` is other copies, it stands for all the tables that they have.
static int copy_reachable(lua_State *L) {
  msl_copies *copies = msl_enter_copies(L);
  lua_settop(L, ASKS_ALWAYS);
  const msl_name_filter *filter = lua_touserdata(L, FILTER);
  bool asks_always = lua_toboolean(L, ASKS_ALWAYS);
  const msl_copies *earlier = msl_testudata(L, VALUE, NAME);
  int64_t others = (int64_t)msl_rawlen(L, OTHERS);
  copies->queue.size = 0;
  if (earlier) {
    meet_tables_of(L, copies, earlier);
  } else {
    lua_pushvalue(L, VALUE);
    meet(L, copies, list_top(L, copies));
  }
  for (uint32_t batch[BATCH]; copies->queue.size;) {
    for (size_t i = 0, count = take_batch(copies, batch); i < count; i++) {
      const msl_listed *listed = msl_listed_at(copies, batch[i]);
      if (listed->type == MSL_ITEM_TABLE && !is_named(L, filter, batch[i], listed) &&
          walk_table(L, copies, batch[i], asks_always))
        continue;
      msl_rawgeti(L, MSL_COPIES_LIST, batch[i]);
      msl_rawseti(L, OTHERS, ++others);
    }
  }
  return 0;
}

// native.copy_table(copies, table) copies just that table, whatever it is.
static int copy_table(lua_State *L) {
  msl_copies *copies = msl_enter_copies(L);
  luaL_checktype(L, VALUE, LUA_TTABLE);
  lua_settop(L, VALUE);
  uint32_t number = list_top(L, copies);
  add_row(L, copies, (msl_copied_row){number, list_metatable(L, copies, number), 0});
  return 0;
}

// native.copy_each(copies, tables) copies each that they lack, and empties the list.
static int copy_each(lua_State *L) {
  msl_copies *copies = msl_enter_copies(L);
  for (int64_t i = 1; msl_rawgeti(L, VALUE, i) == LUA_TTABLE; i++) {
    uint32_t number = list_top(L, copies);
    lua_pop(L, 1);
    if (copies->direct)
      msl_prefetch_item(lua_topointer(L, VALUE), i + BATCH / 4, 3 * MS_CACHE_LINE);
    copy_once(L, copies, number);
    lua_pushnil(L);
    msl_rawseti(L, VALUE, i);
  }
  return 0;
}

// native.count_copies(copies) -> how many tables they have
static int count_copies(lua_State *L) {
  msl_pushint64(L, MS_COUNT(msl_copied_row, msl_enter_copies(L)->rows));
  return 1;
}

// native.copied_tables(copies) -> a list of those tables
static int copied_tables(lua_State *L) {
  const msl_copies *copies = msl_enter_copies(L);
  size_t count = MS_COUNT(msl_copied_row, copies->rows);
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    msl_rawgeti(L, MSL_COPIES_LIST, MS_ARRAY(msl_copied_row, copies->rows)[i].table);
    msl_rawseti(L, -2, i + 1);
  }
  return 1;
}

// native.replace_copied(copies, replacements) makes the copies speak of other objects.
static int replace_copied(lua_State *L) {
  msl_copies *copies = msl_enter_copies(L);
  for (uint32_t number = 1; number <= MS_COUNT(msl_listed, copies->listed); number++) {
    msl_rawgeti(L, MSL_COPIES_LIST, number);
    int type = lua_type(L, -1);
    if (msl_rawget(L, VALUE) == type) { // a row must stay that of a table
      msl_item item = msl_item_at(L, -1, type);
      msl_listed_at(copies, number)->identity =
          msl_identity_of(&(msl_cursor){.L = L}, &item, false, false);
      msl_rawseti(L, MSL_COPIES_LIST, number);
    }
    lua_settop(L, VALUE);
  }
  return 0;
}

// native.end_copies(copies) -> their sizes, packed in a string
// Frees what only copying needs. The collector cannot see the size of the rest, so it is told.
static int end_copies(lua_State *L) {
  msl_copies *copies = msl_enter_copies(L);
  free_bookkeeping(copies);
  size_t bytes = copies->listed.capacity + copies->rows.capacity + copies->members.capacity;
  if (bytes >> 10 > 4) msl_count_towards_collection(L, bytes >> 10);
  sizes used = {copies->listed.size, copies->rows.size, copies->members.size};
  lua_pushlstring(L, (const char *)&used, sizeof used);
  return 1;
}

// native.new_copies(direct, callback_names, expected sizes or nil) -> copies
static int new_copies(lua_State *L) {
  enum { DIRECT = 1, CALLBACKS, EXPECTED };
  sizes expected = {0};
  bool direct = lua_toboolean(L, DIRECT);
  lua_settop(L, EXPECTED);
  if (lua_isstring(L, EXPECTED)) memcpy(&expected, lua_tostring(L, EXPECTED), sizeof expected);
  msl_copies *copies = msl_push_owner(L, sizeof *copies, NAME, free_copies);
  copies->direct = direct;
  lua_createtable(L, (int)(expected.listed / sizeof(msl_listed)), 0);
  lua_pushvalue(L, -1);
  msl_setuservalue(L, -3);
  (void)ms_buffer_reserve(&copies->listed, expected.listed + expected.listed / 16);
  (void)ms_buffer_reserve(&copies->rows, expected.rows + expected.rows / 16);
  (void)ms_buffer_reserve(&copies->members, expected.members + expected.members / 16);
  lua_insert(L, MSL_COPIES);
  lua_insert(L, MSL_COPIES);
  for (int i = 1; msl_rawgeti(L, MSL_COPIES_LIST + CALLBACKS, i) != LUA_TNIL; i++) {
    uint32_t number = list_top(L, copies);
    msl_listed_at(copies, number)->callback = true;
    lua_pop(L, 1);
  }
  lua_settop(L, MSL_COPIES);
  return 1;
}

void msl_open_copies(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"new_copies", new_copies},
      {"copy_reachable", copy_reachable},
      {"copy_table", copy_table},
      {"count_copies", count_copies},
      {"copied_tables", copied_tables},
      {"end_copies", end_copies},
      {"replace_copied", replace_copied},
      {"copy_each", copy_each},
      {NULL, NULL},
  };
  msl_setfuncs(L, functions);
}
