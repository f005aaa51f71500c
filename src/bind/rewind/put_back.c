// Writing copies back into their tables, all or nothing.
//
// Only giving a table a key can need memory. So the keys that are missing go in first, and are
// taken out again if one cannot. Nothing after that can fail.
#include "bind/rewind/copies.h"

enum { ROWS_AHEAD = 16, SLOTS_AHEAD = 8 };
#define ALL SIZE_MAX

// A row that differs from its table.
typedef struct {
  size_t row;
  bool other_keys; // the table's keys are not the row's, or lie in another order
} changed_row;

typedef struct {
  uint32_t table;
  size_t member;
} added_member;

static void push_key(lua_State *L, const msl_copied_member *member) {
  if (member->positioned) {
    lua_pushinteger(L, (lua_Integer)member->key);
  } else {
    (void)msl_rawgeti(L, MSL_COPIES_LIST, member->key);
  }
}

static void push_value(lua_State *L, const msl_copied_member *member) {
  msl_item number = {.bits = member->value};
  switch (member->type) {
  case MSL_COPY_INTEGER: msl_pushint64(L, number.integer); break;
  case MSL_COPY_REAL: lua_pushnumber(L, number.real); break;
  case MSL_COPY_LISTED: (void)msl_rawgeti(L, MSL_COPIES_LIST, (uint32_t)member->value); break;
  case MSL_COPY_NIL: lua_pushnil(L); break;
  default: lua_pushboolean(L, member->type == MSL_COPY_TRUE);
  }
}

static void set_member(lua_State *L, int table, const msl_copied_member *member) {
  push_key(L, member);
  push_value(L, member);
  lua_rawset(L, table);
}

MS_INLINE bool is_listed_as(const msl_copies *copies, uint64_t number, const msl_cursor *cursor,
                            const msl_item *item, bool is_key, bool direct) {
  const msl_listed *listed = msl_listed_at(copies, (uint32_t)number);
  return listed->type == item->type &&
         listed->identity == msl_identity_of(cursor, item, is_key, direct);
}

MS_INLINE bool has_key(const msl_copies *copies, const msl_copied_member *member,
                       const msl_cursor *cursor, const msl_item *key, bool direct) {
  uint32_t position = 0;
  if (member->positioned) return msl_to_position(key, &position) && position == member->key;
  return is_listed_as(copies, member->key, cursor, key, true, direct);
}

MS_INLINE bool has_value(const msl_copies *copies, const msl_copied_member *member,
                         const msl_cursor *cursor, const msl_item *value, bool direct) {
  if (member->type == MSL_COPY_LISTED)
    return is_listed_as(copies, member->value, cursor, value, false, direct);
  return member->type == value->type &&
         (value->type <= MSL_ITEM_TRUE || member->value == value->bits);
}

typedef enum { SAME, OTHER_VALUES, OTHER_KEYS } difference;

// Goes through a table beside its row, as far as `most` members. If `mends`, it writes each value
// that differs. The table is on top of the stack, unless it is only compared directly.
MS_INLINE difference compare_members(lua_State *L, const msl_copies *copies, size_t row,
                                     size_t most, bool mends, bool direct) {
  const msl_copied_row *own = msl_row_at(copies, row);
  const msl_copied_member *members = MS_ARRAY(msl_copied_member, copies->members);
  int top = direct && !mends ? 0 : lua_gettop(L);
  msl_cursor cursor = msl_open_cursor(L, msl_listed_address(copies, own->object), top, direct);
  size_t next = own->first_member;
  size_t end = msl_members_end(copies, row);
  difference found = SAME;
  msl_item key = {0};
  msl_item value = {0};
  for (; msl_next(&cursor, &key, &value, direct); next++) {
    bool is_enough = most != ALL && next - own->first_member == most;
    if (is_enough || next == end || !has_key(copies, members + next, &cursor, &key, direct)) {
      if (!direct) lua_settop(L, top);
      return is_enough ? found : OTHER_KEYS;
    }
    if (has_value(copies, members + next, &cursor, &value, direct)) continue;
    found = OTHER_VALUES;
    if (mends) set_member(L, top, members + next);
  }
  return next == end ? found : OTHER_KEYS;
}

// The same for a row of fields, whose object may be a userdata.
MS_INLINE difference compare_fields(lua_State *L, const msl_copies *copies, size_t row, bool mends,
                                    bool direct) {
  const msl_copied_row *own = msl_row_at(copies, row);
  int object = direct ? 0 : lua_gettop(L);
  msl_field_reader reader = msl_open_fields(L, copies, own, object, direct);
  difference found = SAME;
  msl_item value = {0};
  for (size_t i = own->first_member, end = msl_members_end(copies, row); i < end; i++) {
    const msl_copied_member *member = MS_ARRAY(msl_copied_member, copies->members) + i;
    bool is_there =
        msl_read_field(copies, &reader, i - own->first_member, member->key, &value, direct);
    if (is_there ? has_value(copies, member, &reader.cursor, &value, direct)
                 : member->type == MSL_COPY_NIL)
      continue;
    found = is_there && found != OTHER_KEYS ? OTHER_VALUES : OTHER_KEYS;
    if (!mends) continue;
    push_key(L, member);
    push_value(L, member);
    lua_istable(L, object) ? lua_rawset(L, object) : lua_settable(L, object);
  }
  if (!direct) lua_settop(L, object);
  return found;
}

// For a row whose object is on top of the stack.
static difference compare(lua_State *L, const msl_copies *copies, size_t row, bool mends) {
  const msl_layout *layout = msl_layout_at(copies, msl_row_at(copies, row)->layout);
  if (layout->has_fields) return compare_fields(L, copies, row, mends, false);
  return layout->direct ? compare_members(L, copies, row, ALL, mends, true)
                        : compare_members(L, copies, row, ALL, mends, false);
}

MS_INLINE difference difference_of(lua_State *L, const msl_copies *copies, size_t row) {
  const msl_copied_row *own = msl_row_at(copies, row);
  const msl_layout *layout = msl_layout_at(copies, own->layout);
  const void *metatable = NULL;
  difference found = SAME;
  if (copies->direct && row + ROWS_AHEAD < MS_COUNT(msl_copied_row, copies->rows)) {
    ms_prefetch((uintptr_t)msl_listed_address(copies, own[ROWS_AHEAD].object), MS_CACHE_LINE);
    if (msl_listed_at(copies, own[SLOTS_AHEAD].object)->type == MSL_ITEM_TABLE)
      msl_prefetch_slots(msl_listed_address(copies, own[SLOTS_AHEAD].object));
  }
  if (layout->direct) {
    found = layout->has_fields ? compare_fields(L, copies, row, false, true)
                               : compare_members(L, copies, row, ALL, false, true);
    metatable = msl_direct_metatable(msl_listed_address(copies, own->object));
  } else {
    int top = lua_gettop(L);
    (void)msl_rawgeti(L, MSL_COPIES_LIST, own->object);
    found = compare(L, copies, row, false);
    metatable = lua_getmetatable(L, -1) ? lua_topointer(L, -1) : NULL;
    lua_settop(L, top);
  }
  return found == SAME && metatable != msl_listed_address(copies, own->metatable) ? OTHER_VALUES
                                                                                  : found;
}

// Whether Lua restores an entry in the row's place: one made of the row, unless that is displaced.
static bool is_left_to_entry(const msl_copies *copies, size_t row, bool has_other_rules) {
  const msl_copied_row *own = msl_row_at(copies, row);
  return msl_layout_at(copies, own->layout)->has_entry &&
         (has_other_rules || own->displaced || msl_listed_at(copies, own->object)->replaced);
}

static void add_missing_keys(lua_State *L, msl_copies *copies, size_t row) {
  const msl_copied_row *own = msl_row_at(copies, row);
  (void)msl_rawgeti(L, MSL_COPIES_LIST, own->object);
  int table = lua_gettop(L);
  for (size_t i = own->first_member, end = msl_members_end(copies, row); i < end; i++) {
    const msl_copied_member *member = MS_ARRAY(msl_copied_member, copies->members) + i;
    push_key(L, member);
    bool missing = msl_rawget(L, table) == LUA_TNIL;
    lua_pop(L, 1);
    if (!missing || member->type == MSL_COPY_NIL) continue;
    *(added_member *)msl_extend_or_raise(L, &copies->added_members, sizeof(added_member)) =
        (added_member){own->object, i};
    set_member(L, table, member);
  }
  lua_pop(L, 1);
}

enum { FIRST = MSL_COPIES_ARGUMENTS, END, HAS_OTHER_RULES, TOP = HAS_OTHER_RULES };

// Takes the arguments of `put_back`, with the list in its place.
static int find_changes(lua_State *L) {
  msl_copies *copies = lua_touserdata(L, MSL_COPIES);
  bool has_other_rules = lua_toboolean(L, HAS_OTHER_RULES);
  size_t end = (size_t)lua_tointeger(L, END);
  for (size_t row = (size_t)lua_tointeger(L, FIRST); row < end; row++) {
    const msl_copied_row *own = msl_row_at(copies, row);
    if (msl_listed_at(copies, own->object)->type != MSL_ITEM_TABLE ||
        msl_layout_at(copies, own->layout)->is_watched ||
        is_left_to_entry(copies, row, has_other_rules))
      continue;
    difference found = difference_of(L, copies, row);
    if (found == SAME) continue;
    *(changed_row *)msl_extend_or_raise(L, &copies->changed_rows, sizeof(changed_row)) =
        (changed_row){row, found == OTHER_KEYS};
    if (found == OTHER_KEYS) add_missing_keys(L, copies, row);
  }
  return 0;
}

static void remove_added_keys(lua_State *L, const msl_copies *copies) {
  for (size_t i = 0; i < MS_COUNT(added_member, copies->added_members); i++) {
    added_member added = MS_ARRAY(added_member, copies->added_members)[i];
    (void)msl_rawgeti(L, MSL_COPIES_LIST, added.table);
    push_key(L, MS_ARRAY(msl_copied_member, copies->members) + added.member);
    lua_pushvalue(L, -1);
    if (msl_rawget(L, -3) != LUA_TNIL) {
      lua_pop(L, 1);
      lua_pushnil(L);
      lua_rawset(L, -3);
    }
    lua_settop(L, TOP);
  }
}

// Marking the row's keys tells the table's other keys from them, with no set to allocate.
static void replace_members(lua_State *L, const msl_copies *copies, size_t row) {
  const msl_copied_member *members = MS_ARRAY(msl_copied_member, copies->members);
  size_t first = msl_row_at(copies, row)->first_member;
  size_t end = msl_members_end(copies, row);
  int table = lua_gettop(L);
  for (size_t i = first; i < end; i++) {
    push_key(L, members + i);
    lua_pushvalue(L, MSL_COPIES_LIST);
    lua_rawset(L, table);
  }
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
    if (lua_rawequal(L, -1, MSL_COPIES_LIST)) continue;
    lua_pushvalue(L, -2);
    lua_pushnil(L);
    lua_rawset(L, table);
  }
  for (size_t i = first; i < end; i++) set_member(L, table, members + i);
}

static void mend(lua_State *L, const msl_copies *copies, changed_row changed) {
  const msl_copied_row *own = msl_row_at(copies, changed.row);
  (void)msl_rawgeti(L, MSL_COPIES_LIST, own->object);
  if (msl_layout_at(copies, own->layout)->has_fields)
    (void)compare(L, copies, changed.row, true);
  else if (changed.other_keys || compare(L, copies, changed.row, true) == OTHER_KEYS)
    replace_members(L, copies, changed.row);
  const void *metatable = lua_getmetatable(L, TOP + 1) ? lua_topointer(L, -1) : NULL;
  if (metatable != msl_listed_address(copies, own->metatable)) {
    own->metatable ? (void)msl_rawgeti(L, MSL_COPIES_LIST, own->metatable) : lua_pushnil(L);
    lua_setmetatable(L, TOP + 1);
  }
  lua_settop(L, TOP);
}

static msl_copies *enter_rows(lua_State *L) {
  msl_copies *copies = msl_enter_copies(L);
  lua_settop(L, TOP);
  size_t count = MS_COUNT(msl_copied_row, copies->rows);
  luaL_argcheck(L, (size_t)lua_tointeger(L, END) <= count, END - 1, "past the last row");
  return copies;
}

// native.put_back(copies, skipped, last, has_other_rules) gives their members back to the tables
// that were copied after the first `skipped` objects, up to number `last`.
static int put_back(lua_State *L) {
  msl_copies *copies = enter_rows(L);
  copies->changed_rows.size = copies->added_members.size = 0;
  lua_pushvalue(L, lua_upvalueindex(1));
  for (int slot = MSL_COPIES; slot <= TOP; slot++) lua_pushvalue(L, slot);
  if (lua_pcall(L, TOP, 0, 0) != 0) {
    lua_replace(L, TOP);
    remove_added_keys(L, copies);
    return lua_error(L);
  }
  // From the last to the first, so that of two copies of a table the earlier one counts.
  for (size_t i = MS_COUNT(changed_row, copies->changed_rows); i-- > 0;)
    mend(L, copies, MS_ARRAY(changed_row, copies->changed_rows)[i]);
  ms_buffer_free(&copies->changed_rows);
  ms_buffer_free(&copies->added_members);
  return 0;
}

// native.put_back_userdata takes the same arguments. A setter may raise, with others done.
static int put_back_userdata(lua_State *L) {
  const msl_copies *copies = enter_rows(L);
  size_t end = copies->has_userdata ? (size_t)lua_tointeger(L, END) : 0;
  for (size_t row = (size_t)lua_tointeger(L, FIRST); row < end; row++, lua_settop(L, TOP)) {
    const msl_copied_row *own = msl_row_at(copies, row);
    if (msl_listed_at(copies, own->object)->type == MSL_ITEM_TABLE ||
        !msl_layout_at(copies, own->layout)->has_fields ||
        is_left_to_entry(copies, row, lua_toboolean(L, HAS_OTHER_RULES)))
      continue;
    (void)msl_rawgeti(L, MSL_COPIES_LIST, own->object);
    (void)compare(L, copies, row, true);
  }
  return 0;
}

// Appends a table of what the row has to the list on top of the stack.
static void append_row(lua_State *L, const msl_copies *copies, size_t row) {
  const msl_copied_row *own = msl_row_at(copies, row);
  lua_createtable(L, 0, 4);
  (void)msl_push_original(L, copies, own->object);
  lua_setfield(L, -2, "object");
  own->metatable ? (void)msl_push_original(L, copies, own->metatable) : lua_pushnil(L);
  lua_setfield(L, -2, "metatable");
  lua_pushinteger(L, own->layout);
  lua_setfield(L, -2, "layout");
  lua_newtable(L);
  for (size_t i = own->first_member, end = msl_members_end(copies, row); i < end; i++) {
    const msl_copied_member *member = MS_ARRAY(msl_copied_member, copies->members) + i;
    member->positioned ? push_key(L, member) : (void)msl_push_original(L, copies, member->key);
    member->type == MSL_COPY_LISTED ? (void)msl_push_original(L, copies, (uint32_t)member->value)
                                    : push_value(L, member);
    lua_rawset(L, -3);
  }
  lua_setfield(L, -2, "members");
  msl_rawseti(L, -2, msl_rawlen(L, -2) + 1);
}

// native.rows_for_entries(copies, has_other_rules) -> those that `put_back` passes over
static int rows_for_entries(lua_State *L) {
  const msl_copies *copies = msl_enter_copies(L);
  bool has_other_rules = lua_toboolean(L, MSL_COPIES_ARGUMENTS);
  lua_newtable(L);
  for (size_t row = MS_COUNT(msl_copied_row, copies->rows); row-- > 0;)
    if (!msl_row_at(copies, row)->displaced && is_left_to_entry(copies, row, has_other_rules))
      append_row(L, copies, row);
  return 1;
}

// native.changed_rows(copies) -> the watched rows that differ from their tables
static int changed_rows(lua_State *L) {
  const msl_copies *copies = msl_enter_copies(L);
  lua_newtable(L);
  for (size_t row = 0; row < MS_COUNT(msl_copied_row, copies->rows); row++) {
    const msl_copied_row *own = msl_row_at(copies, row);
    if (msl_layout_at(copies, own->layout)->is_watched &&
        (msl_listed_at(copies, own->object)->replaced || difference_of(L, copies, row) != SAME))
      append_row(L, copies, row);
  }
  return 1;
}

// native.is_as_copied(copies, row, most) -> whether the table of a row of `copy_table` is unchanged
static int is_as_copied(lua_State *L) {
  const msl_copies *copies = msl_enter_copies(L);
  size_t row = (size_t)luaL_checkinteger(L, MSL_COPIES_ARGUMENTS) - 1;
  size_t most = (size_t)luaL_optinteger(L, MSL_COPIES_ARGUMENTS + 1, -1);
  luaL_argcheck(L, row < MS_COUNT(msl_copied_row, copies->rows), 2, "past the last row");
  (void)msl_rawgeti(L, MSL_COPIES_LIST, msl_row_at(copies, row)->object);
  difference found = copies->direct ? compare_members(L, copies, row, most, false, true)
                                    : compare_members(L, copies, row, most, false, false);
  lua_pushboolean(L, found == SAME);
  return 1;
}

void msl_open_putting_back(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"put_back_userdata", put_back_userdata},
      {"rows_for_entries", rows_for_entries},
      {"changed_rows", changed_rows},
      {"is_as_copied", is_as_copied},
      {NULL, NULL},
  };
  msl_setfuncs(L, functions);
  lua_pushcfunction(L, find_changes); // made ahead, since Lua 5.1 allocates for it
  lua_pushcclosure(L, put_back, 1);
  lua_setfield(L, -2, "put_back");
}
