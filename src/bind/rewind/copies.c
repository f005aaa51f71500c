// The list of the copies, their layouts, and the copying of one object.
#include "bind/rewind/copies.h"

#include "bind/vm/result.h"

static const char NAME[] = "moonstow.copies";

enum { ITEMS_AHEAD = 16 };

typedef struct {
  size_t listed, rows, members; // in bytes
} sizes;

static void free_bookkeeping(msl_copies *copies) {
  ms_address_map_free(&copies->addresses);
  ms_address_map_free(&copies->verdict_slots);
  copies->addresses = copies->verdict_slots = (ms_address_map){0};
  ms_buffer_free(&copies->queue);
  ms_buffer_free(&copies->verdicts);
}

static int free_copies(lua_State *L) {
  msl_copies *copies = lua_touserdata(L, 1);
  free_bookkeeping(copies);
  ms_buffer_free(&copies->listed);
  ms_buffer_free(&copies->rows);
  ms_buffer_free(&copies->members);
  ms_buffer_free(&copies->layouts);
  ms_buffer_free(&copies->fields);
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

const msl_copies *msl_to_copies(lua_State *L, int index) {
  return msl_testudata(L, index, NAME);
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

uint32_t msl_list_top(lua_State *L, msl_copies *copies) {
  msl_item item = msl_item_at(L, -1, lua_type(L, -1));
  return list_item(copies, &(msl_cursor){.L = L}, &item, false, false);
}

uint32_t msl_list_metatable(lua_State *L, msl_copies *copies, uint32_t object) {
  if (copies->direct && msl_listed_at(copies, object)->type == MSL_ITEM_TABLE) {
    const void *own = msl_direct_metatable(msl_listed_address(copies, object));
    msl_item metatable = {MSL_ITEM_TABLE, .table = own};
    return own ? list_item(copies, &(msl_cursor){.L = L}, &metatable, false, true) : 0;
  }
  int top = lua_gettop(L);
  msl_rawgeti(L, MSL_COPIES_LIST, object);
  uint32_t number = lua_getmetatable(L, -1) ? msl_list_top(L, copies) : 0;
  lua_settop(L, top);
  return number;
}

MS_INLINE void set_value(msl_copies *copies, msl_copied_member *member, const msl_cursor *cursor,
                         const msl_item *value, bool direct) {
  member->type = (uint8_t)value->type;
  if (value->type >= MSL_ITEM_STRING) {
    member->type = MSL_COPY_LISTED;
    member->leads_on |= value->type >= MSL_ITEM_TABLE;
    member->value = list_item(copies, cursor, value, false, direct);
  } else if (value->type > MSL_ITEM_TRUE) {
    member->value = value->bits;
  }
}

// Here and in `copy_fields`, the object is on top of the stack unless it is read directly.
MS_INLINE bool copy_members(lua_State *L, msl_copies *copies, uint32_t object, bool direct) {
  const void *table = msl_listed_address(copies, object);
  msl_cursor cursor = msl_open_cursor(L, table, direct ? 0 : lua_gettop(L), direct);
  bool has_callback = false;
  msl_item key = {0};
  msl_item value = {0};
  while (msl_next(&cursor, &key, &value, direct)) {
    msl_copied_member member = {0};
    member.positioned = msl_to_position(&key, &member.key);
    if (!member.positioned) {
      member.key = list_item(copies, &cursor, &key, true, direct);
      member.leads_on = key.type >= MSL_ITEM_TABLE;
      has_callback |= member.key <= copies->callbacks;
    } else if (MSL_LISTING_READS && direct && value.type == MSL_ITEM_TABLE) {
      msl_prefetch_item(table, (int64_t)member.key + ITEMS_AHEAD, 1);
    }
    set_value(copies, &member, &cursor, &value, direct);
    *(msl_copied_member *)msl_extend_or_raise(L, &copies->members, sizeof member) = member;
  }
  return has_callback;
}

MS_INLINE bool copy_fields(lua_State *L, msl_copies *copies, msl_copied_row row, bool direct) {
  msl_layout layout = *msl_layout_at(copies, row.layout);
  msl_field_reader reader = msl_open_fields(L, copies, &row, direct ? 0 : lua_gettop(L), direct);
  msl_item value = {0};
  for (uint32_t name = 1; layout.refuses_callbacks && name <= copies->callbacks; name++)
    if (msl_read_field(copies, &reader, 0, name, &value, direct)) return true;
  const msl_layout_field *fields = MS_ARRAY(msl_layout_field, copies->fields);
  for (uint32_t i = 0; i < layout.field_count; i++) {
    msl_copied_member member = {.key = fields[layout.first_field + i].name, .type = MSL_COPY_NIL};
    if (msl_read_field(copies, &reader, i, member.key, &value, direct))
      set_value(copies, &member, &reader.cursor, &value, direct);
    *(msl_copied_member *)msl_extend_or_raise(L, &copies->members, sizeof member) = member;
  }
  return false;
}

bool msl_add_row(lua_State *L, msl_copies *copies, msl_copied_row row) {
  const msl_layout *layout = msl_layout_at(copies, row.layout);
  size_t members = MS_COUNT(msl_copied_member, copies->members);
  row.first_member = (uint32_t)members;
  if (MS_UNLIKELY(row.first_member != members)) luaL_error(L, "not enough memory");
  *(msl_copied_row *)msl_extend_or_raise(L, &copies->rows, sizeof row) = row;
  if (layout->direct)
    return layout->has_fields ? copy_fields(L, copies, row, true)
                              : copy_members(L, copies, row.object, true);
  int top = lua_gettop(L);
  copies->has_userdata |= msl_rawgeti(L, MSL_COPIES_LIST, row.object) != LUA_TTABLE;
  bool has_callback = layout->has_fields ? copy_fields(L, copies, row, false)
                                         : copy_members(L, copies, row.object, false);
  lua_settop(L, top);
  return has_callback;
}

enum { VALUE = MSL_COPIES_ARGUMENTS };

static bool has_flag(lua_State *L, const char *name) {
  lua_getfield(L, VALUE, name);
  bool is_set = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return is_set;
}

// Pops a name or a kind, and returns its number in the list; 0 for nil and false.
static uint32_t pop_listed(lua_State *L, msl_copies *copies) {
  uint32_t number = lua_toboolean(L, -1) ? msl_list_top(L, copies) : 0;
  lua_pop(L, 1);
  return number;
}

// The type of ours whose numbers are just the layout's fields, in their order.
static msl_value_type find_value_type(lua_State *L, const msl_copies *copies,
                                      const msl_layout *layout) {
  const msl_layout_field *fields = MS_ARRAY(msl_layout_field, copies->fields);
  lua_getfield(L, VALUE, "userdata_type");
  for (int type = 0; lua_isstring(L, -1) && type < MSL_VALUE_TYPES; type++) {
    const msl_value_info *info = msl_value_infos + type;
    bool matches = strcmp(info->name, lua_tostring(L, -1)) == 0 && info->numbers == info->members &&
                   layout->field_count == (uint32_t)info->members;
    for (uint32_t i = 0; matches && i < layout->field_count; i++) {
      const char *name = msl_listed_address(copies, fields[layout->first_field + i].name);
      matches = strcmp(name, info->member_names[i]) == 0;
    }
    if (matches) return (msl_value_type)type;
  }
  return MSL_VALUE_TYPES;
}

// native.add_layout(copies, layout) -> its number, unless there are too many
static int add_layout(lua_State *L) {
  msl_copies *copies = msl_enter_copies(L);
  size_t number = MS_COUNT(msl_layout, copies->layouts);
  if (number > MSL_MAX_LAYOUT) return 0;
  msl_layout layout = {
      .first_field = (uint32_t)MS_COUNT(msl_layout_field, copies->fields),
      .has_fields = has_flag(L, "fields"),
      .has_entry = has_flag(L, "description"),
      .has_components = has_flag(L, "has_components"),
      .is_watched = has_flag(L, "is_watched"),
      .refuses_callbacks = has_flag(L, "refuses_callbacks"),
      .direct = copies->direct && !has_flag(L, "userdata_type"),
  };
  lua_getfield(L, VALUE, "kind");
  layout.kind = pop_listed(L, copies);
  lua_getfield(L, VALUE, "item_kind");
  layout.item_kind = pop_listed(L, copies);
  lua_getfield(L, VALUE, "fields");
  for (int i = 1; layout.has_fields && msl_rawgeti(L, -1, i) != LUA_TNIL; i += 2) {
    layout.direct &= msl_rawlen(L, -1) <= MSL_LONGEST_INTERNED;
    msl_layout_field field = {.name = pop_listed(L, copies)};
    (void)msl_rawgeti(L, -1, i + 1);
    field.kind = pop_listed(L, copies);
    *(msl_layout_field *)msl_extend_or_raise(L, &copies->fields, sizeof field) = field;
    layout.field_count++;
  }
  layout.value_type = find_value_type(L, copies, &layout);
  *(msl_layout *)msl_extend_or_raise(L, &copies->layouts, sizeof layout) = layout;
  msl_pushint64(L, (int64_t)number);
  return 1;
}

// native.copy_table(copies, table) -> its row. It copies just that table, whatever it is.
static int copy_table(lua_State *L) {
  msl_copies *copies = msl_enter_copies(L);
  luaL_checktype(L, VALUE, LUA_TTABLE);
  lua_settop(L, VALUE);
  uint32_t number = msl_list_top(L, copies);
  msl_add_row(L, copies,
              (msl_copied_row){number, .metatable = msl_list_metatable(L, copies, number)});
  msl_pushint64(L, MS_COUNT(msl_copied_row, copies->rows));
  return 1;
}

// native.count_copies(copies) -> how many objects they have, and whether any is a userdata
static int count_copies(lua_State *L) {
  const msl_copies *copies = msl_enter_copies(L);
  msl_pushint64(L, MS_COUNT(msl_copied_row, copies->rows));
  lua_pushboolean(L, copies->has_userdata);
  return 2;
}

// native.copied_tables(copies) -> a list of the objects that are tables
static int copied_tables(lua_State *L) {
  const msl_copies *copies = msl_enter_copies(L);
  size_t rows = MS_COUNT(msl_copied_row, copies->rows);
  int64_t count = 0;
  lua_createtable(L, (int)rows, 0);
  for (size_t row = 0; row < rows; row++) {
    bool is_table = msl_rawgeti(L, MSL_COPIES_LIST, msl_row_at(copies, row)->object) == LUA_TTABLE;
    is_table ? msl_rawseti(L, -2, ++count) : lua_pop(L, 1);
  }
  return 1;
}

// native.select_copied(copies, map) -> the members of `map` whose keys are the objects of rows
static int select_copied(lua_State *L) {
  const msl_copies *copies = msl_enter_copies(L);
  luaL_checktype(L, VALUE, LUA_TTABLE);
  lua_newtable(L);
  for (size_t i = 0; i < MS_COUNT(msl_copied_row, copies->rows); i++) {
    const msl_copied_row *row = msl_row_at(copies, i);
    (void)msl_rawgeti(L, MSL_COPIES_LIST, row->object);
    if (msl_rawget(L, VALUE) == LUA_TNIL || msl_layout_at(copies, row->layout)->is_watched) {
      lua_pop(L, 1);
      continue;
    }
    (void)msl_rawgeti(L, MSL_COPIES_LIST, row->object);
    lua_insert(L, -2);
    lua_rawset(L, -3);
  }
  return 1;
}

int msl_push_original(lua_State *L, const msl_copies *copies, uint32_t number) {
  int64_t position = number;
  return msl_rawgeti(L, MSL_COPIES_LIST,
                     msl_listed_at(copies, number)->replaced ? -position : position);
}

// Pushes the original of a listed value and then its replacement, if it has one.
static bool push_replacement(lua_State *L, const msl_copies *copies, uint32_t number) {
  lua_settop(L, VALUE);
  if (msl_listed_at(copies, number)->type < MSL_ITEM_TABLE) return false;
  (void)msl_push_original(L, copies, number);
  lua_pushvalue(L, -1);
  return msl_rawget(L, VALUE) != LUA_TNIL;
}

// native.replace_copied(copies, replacements) makes the copies speak of other objects, all or
// nothing. The keys are the objects that were copied, whatever has replaced them since.
static int replace_copied(lua_State *L) {
  msl_copies *copies = msl_enter_copies(L);
  size_t count = MS_COUNT(msl_listed, copies->listed);
  for (uint32_t number = 1; number <= count; number++) {
    if (!push_replacement(L, copies, number)) continue;
    lua_pop(L, 1);
    msl_rawseti(L, MSL_COPIES_LIST, -(int64_t)number); // the only step that needs memory
  }
  for (uint32_t number = 1; number <= count; number++) {
    if (!push_replacement(L, copies, number)) continue;
    msl_listed *listed = msl_listed_at(copies, number);
    msl_item item = msl_item_at(L, -1, lua_type(L, -1));
    listed->identity = msl_identity_of(&(msl_cursor){.L = L}, &item, false, false);
    listed->type = (uint8_t)item.type;
    listed->replaced = !lua_rawequal(L, -1, -2);
    msl_rawseti(L, MSL_COPIES_LIST, number);
  }
  return 0;
}

// native.displace_copied(copies, stand_ins) leaves out these components' own rows, and no others.
static int displace_copied(lua_State *L) {
  msl_copies *copies = msl_enter_copies(L);
  luaL_checktype(L, VALUE, LUA_TTABLE);
  for (size_t i = 0; i < MS_COUNT(msl_copied_row, copies->rows); i++, lua_pop(L, 1)) {
    msl_copied_row *row = MS_ARRAY(msl_copied_row, copies->rows) + i;
    (void)msl_rawgeti(L, MSL_COPIES_LIST, row->object);
    row->displaced =
        msl_rawget(L, VALUE) != LUA_TNIL && !msl_listed_at(copies, row->object)->replaced;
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
  for (int i = 1; msl_rawgeti(L, MSL_COPIES_LIST + CALLBACKS, i) != LUA_TNIL; i++)
    copies->callbacks = pop_listed(L, copies);
  *(msl_layout *)msl_extend_or_raise(L, &copies->layouts, sizeof(msl_layout)) =
      (msl_layout){.refuses_callbacks = true, .direct = direct};
  lua_settop(L, MSL_COPIES);
  return 1;
}

void msl_open_copies(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"new_copies", new_copies},           {"add_layout", add_layout},
      {"copy_table", copy_table},           {"count_copies", count_copies},
      {"copied_tables", copied_tables},     {"select_copied", select_copied},
      {"end_copies", end_copies},           {"replace_copied", replace_copied},
      {"displace_copied", displace_copied}, {NULL, NULL},
  };
  msl_setfuncs(L, functions);
}
