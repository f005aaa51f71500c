// Writing what a table holds.
#include <stdlib.h>

#include "bind/lookahead.h"
#include "bind/shape.h"

// Lua 5.1 and LuaJIT give a C function 8000 stack slots, and each level of nesting needs a few.
enum { STACK_BUDGET = 2000, MEMBERS_AT_A_TIME = MSL_SLOTS_PER_LEVEL / 4 };

// The keys and values of a table, taken before any of them is written, since writing one may run
// code that changes the table. Those past the stack's budget are in a table at `overflow`.
typedef struct {
  int base; // the slot before the first key
  int overflow;
  uint32_t on_stack;
  uint32_t count;
  uint32_t hash;
  size_t first; // its first entry in `shapes.members`
} contents;

enum { KEY = 1, VALUE = 2 };

// The stack position of a member's key or value. Pushes it if it overflowed.
static int reach(lua_State *L, const contents *table, uint32_t entry, int part) {
  if (entry < table->on_stack) return table->base + (int)entry * 2 + part;
  msl_rawgeti(L, table->overflow, (int64_t)(entry - table->on_stack) * 2 + part);
  return lua_gettop(L);
}

static bool is_its_own(lua_State *L, int metatable, int value, const char *link, int holder) {
  lua_pushstring(L, link);
  lua_rawget(L, holder);
  bool own = lua_rawequal(L, -1, holder == value ? metatable : value);
  lua_pop(L, 1);
  return own;
}

// Whether an open class leaves out the member whose key and value are on top of the stack.
static bool is_left_out(const msl_job *job, const msl_plan *owner, int object) {
  lua_State *L = job->L;
  int value = lua_gettop(L);
  bool left_out = false;
  if (owner->skip) {
    msl_push_constant(job, owner->skip);
    lua_pushvalue(L, value - 1);
    left_out = msl_rawget(L, -2) != LUA_TNIL;
  }
  if (!left_out && lua_istable(L, value) && lua_getmetatable(L, object)) {
    int metatable = lua_gettop(L);
    left_out = lua_rawequal(L, value, metatable) ||
               is_its_own(L, metatable, value, "__index", metatable) ||
               (!msl_cached_plan_of(job, value) &&
                is_its_own(L, metatable, value, "__instanceDict", value));
  }
  lua_settop(L, value);
  return left_out;
}

// Of the key and the value on top of the stack.
MS_INLINE msl_entry entry_on_top(lua_State *L, uint32_t *hash) {
  msl_entry entry = {msl_key_address(L, -2), lua_type(L, -1)};
  if (entry.type == LUA_TTABLE || entry.type == LUA_TSTRING) msl_prefetch_value(L, -1);
  *hash = (*hash + (uint32_t)((uintptr_t)entry.key >> 4)) * 0x9E3779B1U;
  return entry;
}

// Pops a key, and pushes the next member that is stored.
MS_INLINE bool next_member(const msl_job *job, const msl_plan *owner, int index) {
  for (; lua_next(job->L, index); lua_pop(job->L, 1)) {
    if (!owner || !is_left_out(job, owner, index)) return true;
  }
  return false;
}

// Takes the members that follow the key on top of the stack.
MS_OUT_OF_LINE void take_overflow(msl_writer *writer, const msl_plan *owner, int index,
                                  contents *table) {
  lua_State *L = writer->job.L;
  msl_need_stack(&writer->job);
  lua_newtable(L);
  lua_insert(L, -2);
  table->overflow = lua_gettop(L) - 1;
  for (int64_t at = 0; next_member(&writer->job, owner, index); at += 2, table->count++) {
    *(msl_entry *)msl_append(&writer->job, &writer->shapes.members, sizeof(msl_entry)) =
        entry_on_top(L, &table->hash);
    msl_rawseti(L, table->overflow, at + VALUE);
    lua_pushvalue(L, -1);
    msl_rawseti(L, table->overflow, at + KEY);
  }
}

// Takes up to MEMBERS_AT_A_TIME, and returns how many.
MS_INLINE uint32_t take_some(msl_writer *writer, const msl_plan *owner, int index, uint32_t *hash) {
  lua_State *L = writer->job.L;
  ms_buffer *members = &writer->shapes.members;
  msl_entry *entries = msl_append(&writer->job, members, MEMBERS_AT_A_TIME * sizeof *entries);
  uint32_t taken = 0;
  for (; taken < MEMBERS_AT_A_TIME && next_member(&writer->job, owner, index); taken++) {
    entries[taken] = entry_on_top(L, hash);
    lua_pushvalue(L, -2);
  }
  members->size -= (MEMBERS_AT_A_TIME - taken) * sizeof *entries;
  return taken;
}

MS_INLINE contents take_contents(msl_writer *writer, const msl_plan *owner, int index) {
  lua_State *L = writer->job.L;
  contents table = {.base = lua_gettop(L), .first = MSL_COUNT(msl_entry, writer->shapes.members)};
  uint32_t hash = 0;
  uint32_t taken = MEMBERS_AT_A_TIME;
  lua_pushnil(L);
  while (taken == MEMBERS_AT_A_TIME && table.base + (int)table.count * 2 < STACK_BUDGET) {
    if (table.count) msl_need_stack(&writer->job);
    taken = take_some(writer, owner, index, &hash);
    table.count += taken;
  }
  table.on_stack = table.count;
  table.hash = hash;
  if (taken == MEMBERS_AT_A_TIME) take_overflow(writer, owner, index, &table);
  return table;
}

MS_INLINE void write_as(msl_writer *writer, msl_kind *kind, int index, int type) {
  if (kind) {
    msl_write_kind(writer, kind, index, type);
  } else if (type == LUA_TSTRING) {
    msl_write_string(writer, index);
  } else if (type == LUA_TNUMBER) {
    msl_write_number(writer, index);
  } else {
    msl_write_any(writer, index, type);
  }
  msl_put_char(writer, ',');
}

MS_INLINE void write_part(msl_writer *writer, msl_kind *kind, const contents *table, uint32_t entry,
                          int part) {
  lua_State *L = writer->job.L;
  int index = reach(L, table, entry, part);
  int type = part == KEY ? lua_type(L, index)
                         : MSL_ARRAY(msl_entry, writer->shapes.members)[table->first + entry].type;
  write_as(writer, kind, index, type);
  if (entry >= table->on_stack) lua_pop(L, 1);
}

// A key that is no JSON name. They sort as booleans, numbers, bytes, and then the rest as met.
typedef struct {
  int type;
  uint32_t entry;
  double real;
  int64_t integer; // tells apart large integers that round to one double
  msl_text bytes;
} odd_key;

static int rank_of(const odd_key *key) {
  return key->type == LUA_TBOOLEAN || key->type == LUA_TNUMBER || key->type == LUA_TSTRING
             ? key->type
             : LUA_TTABLE;
}

static int compare_odd_keys(const void *a, const void *b) {
  const odd_key *left = a;
  const odd_key *right = b;
  if (rank_of(left) != rank_of(right)) return rank_of(left) - rank_of(right);
  if (left->real != right->real) return left->real < right->real ? -1 : 1;
  if (left->integer != right->integer) return left->integer < right->integer ? -1 : 1;
  return msl_compare_texts(left->bytes, right->bytes);
}

static odd_key describe_key(lua_State *L, const contents *table, uint32_t entry) {
  int index = reach(L, table, entry, KEY);
  odd_key key = {.type = lua_type(L, index), .entry = entry, .integer = entry};
  if (key.type == LUA_TBOOLEAN) key.integer = lua_toboolean(L, index);
  if (key.type == LUA_TNUMBER) {
    key.real = lua_tonumber(L, index);
    key.integer = msl_isinteger(L, index) ? (int64_t)lua_tointeger(L, index) : INT64_MAX;
  }
  if (key.type == LUA_TSTRING) {
    key.integer = 0;
    key.bytes.bytes = lua_tolstring(L, index, &key.bytes.size);
  }
  if (entry >= table->on_stack) lua_pop(L, 1);
  return key;
}

// Moves the keys 1, 2, 3... to the front of the sorted keys, and returns how many there are.
static size_t gather_items(odd_key *keys, size_t count) {
  size_t items = 0;
  for (size_t i = 0; i < count; i++) {
    if (keys[i].type != LUA_TNUMBER || keys[i].real != (double)(items + 1)) continue;
    odd_key item = keys[i];
    keys[i] = keys[items];
    keys[items++] = item;
  }
  qsort(keys + items, count - items, sizeof *keys, compare_odd_keys);
  return items;
}

_Noreturn static void refuse_odd_key(msl_writer *writer, const contents *table,
                                     const odd_key *key) {
  const char *problem = "a key that is no string";
  if (key->type == LUA_TSTRING) problem = "a key that is not UTF-8";
  if (key->type == LUA_TNUMBER) problem = "a list with holes, or mixed keys";
  int index = reach(writer->job.L, table, key->entry, KEY);
  msl_refuse(writer, MS_SERIALIZATION_FAILED,
             "JSON cannot hold %s (one key is %s); stow:encode can", problem,
             msl_describe(writer->job.L, index));
}

MS_OUT_OF_LINE void write_odd_members(msl_writer *writer, msl_kind *of, const contents *table,
                                      const msl_shape *shape) {
  size_t first = MSL_COUNT(odd_key, writer->odd_keys);
  size_t count = shape->odd;
  odd_key *keys = msl_append(&writer->job, &writer->odd_keys, count * sizeof *keys);
  for (size_t i = 0, odd = 0; i < shape->count; i++) {
    if (!shape->members[i].key_size)
      keys[odd++] = describe_key(writer->job.L, table, shape->members[i].entry);
  }
  qsort(keys, count, sizeof *keys, compare_odd_keys);
  size_t items = gather_items(keys, count);
  if (writer->job.mode == MSL_MODE_JSON) refuse_odd_key(writer, table, &keys[count - 1]);
  for (size_t i = 0; i < count; i++) {
    uint32_t entry = MSL_ARRAY(odd_key, writer->odd_keys)[first + i].entry;
    if (i == 0 || i == items) {
      msl_put(writer, i < items ? "\"$items\":" : "\"$pairs\":", sizeof "\"$items\":" - 1);
      msl_open_bracket(writer, '[');
    }
    if (i >= items) {
      msl_open_bracket(writer, '[');
      write_part(writer, NULL, table, entry, KEY);
    }
    write_part(writer, of, table, entry, VALUE);
    for (int closing = (i >= items) + (i + 1 == items || i + 1 == count); closing > 0; closing--) {
      msl_close_bracket(writer, ']');
      msl_put_char(writer, ',');
    }
  }
  writer->odd_keys.size = first * sizeof(odd_key);
}

// An object that serves as a key is seldom that of another table.
static bool has_common_keys(const msl_writer *writer, const contents *table) {
  lua_State *L = writer->job.L;
  bool common = table->count == table->on_stack;
  for (uint32_t i = 0; common && i < table->count; i++) {
    common = lua_type(L, reach(L, table, i, KEY)) == LUA_TSTRING ||
             !MSL_ARRAY(msl_entry, writer->shapes.members)[table->first + i].key;
  }
  return common;
}

MS_OUT_OF_LINE msl_shape_position make_shape(msl_writer *writer, const contents *table) {
  lua_State *L = writer->job.L;
  msl_shape_position position =
      msl_begin_shape(writer, table->count, has_common_keys(writer, table));
  for (uint32_t i = 0; i < table->count; i++) {
    int index = reach(L, table, i, KEY);
    msl_text name = lua_type(L, index) == LUA_TSTRING ? msl_to_text(L, index) : (msl_text){0};
    if (name.size > writer->job.runner->max_bytes) {
      msl_refuse(writer, MS_LIMIT_EXCEEDED, "a key is longer than the limit on the whole text");
    }
    const void *key = MSL_ARRAY(msl_entry, writer->shapes.members)[table->first + i].key;
    msl_shape_at(position)->members[i] =
        (msl_shape_member){.key = key, .name = name.bytes, .size = (uint32_t)name.size, .entry = i};
    if (position.store == &writer->shapes.cached) msl_anchor(&writer->job, index);
    if (i >= table->on_stack) lua_pop(L, 1);
  }
  msl_finish_shape(writer, position, table->hash >> 16);
  return position;
}

void msl_write_members(msl_writer *writer, msl_kind *of, const msl_plan *owner, int index) {
  contents table = take_contents(writer, owner, index);
  if (table.count == 0) {
    if (table.overflow) lua_pop(writer->job.L, 1);
    return;
  }
  size_t passing = writer->shapes.passing.size;
  msl_shape_position position = msl_find_shape(writer, table.first, table.hash >> 16);
  if (!position.store) position = make_shape(writer, &table);
  if (msl_shape_at(position)->odd) write_odd_members(writer, of, &table, msl_shape_at(position));
  for (uint32_t i = 0; i < table.count; i++) {
    const msl_shape *shape = msl_shape_at(position);
    const msl_shape_member *member = &shape->members[i];
    if (!member->key_size) continue;
    msl_put_key(writer, (const char *)shape + member->key_at, member->key_size);
    write_part(writer, of, &table, member->entry, VALUE);
  }
  writer->shapes.passing.size = passing;
  writer->shapes.members.size = table.first * sizeof(msl_entry);
  lua_settop(writer->job.L, table.base);
}

static bool is_position(lua_State *L, int index, size_t length) {
  if (MSL_HAS_INTEGERS)
    return msl_isinteger(L, index) && (size_t)lua_tointeger(L, index) - 1 < length;
  double key = lua_type(L, index) == LUA_TNUMBER ? lua_tonumber(L, index) : 0;
  return key >= 1 && key <= (double)length && key == (double)(size_t)key;
}

static bool is_sequence(lua_State *L, int index, size_t length) {
  size_t count = 0;
  for (lua_pushnil(L); lua_next(L, index); count++) {
    lua_pop(L, 1);
    if (is_position(L, -1, length)) continue;
    lua_pop(L, 1);
    return false;
  }
  return count == length;
}

void msl_write_items(msl_writer *writer, msl_kind *of, int index, size_t length) {
  lua_State *L = writer->job.L;
  int item = lua_gettop(L) + 1;
  msl_open_bracket(writer, '[');
  for (size_t i = 1; i <= length; i++) {
    write_as(writer, of, item, msl_rawgeti(L, index, (int64_t)i));
    lua_pop(L, 1);
  }
  msl_close_bracket(writer, ']');
}

static bool is_marked(const msl_writer *writer, int index) {
  return msl_metatable_of(writer->job.L, index) == writer->job.runner->list_mark;
}

bool msl_is_list(const msl_writer *writer, int index, size_t *length) {
  *length = msl_rawlen(writer->job.L, index);
  return (*length || is_marked(writer, index)) && is_sequence(writer->job.L, index, *length);
}

static void write_declared_list(msl_writer *writer, msl_kind *kind, int index) {
  lua_State *L = writer->job.L;
  size_t length = msl_rawlen(L, index);
  if (!is_sequence(L, index, length)) {
    msl_refuse(writer, MS_SERIALIZATION_FAILED,
               "expected a list, found a table with holes or other keys");
  }
  msl_write_items(writer, kind->of, index, length);
}

void msl_write_table(msl_writer *writer, msl_kind *kind, int index) {
  lua_State *L = writer->job.L;
  size_t length = kind ? 0 : msl_rawlen(L, index);
  if (kind && luaL_getmetafield(L, index, "__pairs")) {
    msl_refuse(writer, MS_SERIALIZATION_FAILED, "expected %s, found a proxy with __pairs",
               kind->expected);
  }
  if (kind && kind->id == MSL_KIND_LIST) {
    write_declared_list(writer, kind, index);
  } else if (length && is_sequence(L, index, length)) {
    msl_write_items(writer, NULL, index, length);
  } else {
    msl_open_bracket(writer, '{');
    size_t start = writer->out.size;
    msl_write_members(writer, kind ? kind->of : NULL, NULL, index);
    bool list = writer->out.size == start && !kind && is_marked(writer, index);
    if (list) writer->out.data[start - 1] = '[';
    msl_close_bracket(writer, list ? ']' : '}');
  }
}
