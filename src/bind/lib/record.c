#include "bind/lib/record.h"

#include <string.h>

#include "bind/vm/result.h"

static const char RECORD[] = "moonstow.record", MEMORY[] = "moonstow.record_memory";

// Only their addresses count.
static const char METATABLE_KEY = 'm', OBJECT_KEY = 'o';

enum { FIRST_BITS = 6 };

uint64_t msl_mix_bytes(uint64_t hash, const void *bytes, size_t size) {
  uint64_t word = 0;
  for (size_t at = 0; at < size; at++) {
    word = word << 8 | ((const uint8_t *)bytes)[at];
    if (at % 8 == 7) hash = msl_mix(hash, word);
  }
  return msl_mix(hash + size, word);
}

// Growing fourfold spares copies, and the pages that are never filled cost nothing.
void msl_record_reserve(lua_State *L, ms_buffer *buffer, size_t size) {
  enum { MOST_BYTES = INT32_MAX };
  bool is_small = buffer->size < MOST_BYTES / 16 && size < 3 * buffer->size;
  if (size > MOST_BYTES - buffer->size ||
      !ms_buffer_reserve(buffer, is_small ? 3 * buffer->size : size))
    luaL_error(L, "not enough memory");
}

void msl_grow_numbering(lua_State *L, msl_numbering *numbering) {
  int bits = numbering->bits ? numbering->bits + 2 : FIRST_BITS;
  ms_buffer slots = {0};
  msl_record_extend(L, &slots, sizeof(uint32_t) << bits);
  ms_buffer_free(&numbering->slots);
  numbering->slots = slots;
  numbering->bits = bits;
  for (uint32_t at = 0; at < msl_numbered(numbering); at++) {
    *msl_number_slot(numbering, MS_ARRAY(uintptr_t, numbering->addresses)[at]) = at + 1;
  }
}

static void free_numbering(msl_numbering *numbering) {
  ms_buffer_free(&numbering->slots);
  ms_buffer_free(&numbering->addresses);
  *numbering = (msl_numbering){0};
}

void msl_record_free_passing(msl_record *record) {
  for (size_t at = 0; at < sizeof record->passing / sizeof *record->passing; at++) {
    free_numbering(&record->passing[at]);
  }
  for (int at = 0; at < MSL_GRADES; at++) ms_buffer_free(&record->scratch[at]);
}

static int free_record(lua_State *L) {
  msl_record *record = lua_touserdata(L, 1);
  ms_buffer *buffers[] = {&record->nodes,         &record->strings, &record->links,
                          &record->order,         &record->holders, &record->digests,
                          &record->holder_starts, &record->twins};
  free_numbering(&record->numbers);
  for (size_t at = 0; at < sizeof buffers / sizeof(ms_buffer *); at++) ms_buffer_free(buffers[at]);
  msl_record_free_passing(record);
  memset(record, 0, sizeof *record);
  return 0;
}

// The memory has an owner of its own. If the record had the finalizer, all the values of a scan
// that has been replaced would outlive it by a cycle of the collector, and keep their places among
// the names.
msl_record *msl_push_record(lua_State *L) {
  msl_record **handle = lua_newuserdata(L, sizeof(msl_record *));
  int index = lua_gettop(L);
  lua_newtable(L);
  lua_newtable(L);
  msl_record *record = *handle = msl_push_owner(L, sizeof *record, MEMORY, free_record);
  lua_createtable(L, MSL_RECORD_MEMORY, 0);
  for (int part = MSL_RECORD_VALUES; part <= MSL_RECORD_MEMORY; part++) {
    lua_pushvalue(L, index + part);
    msl_rawseti(L, -2, part);
  }
  msl_setuservalue(L, index);
  lua_pop(L, 1);
  luaL_getmetatable(L, RECORD);
  lua_setmetatable(L, index);
  msl_record_extend(L, &record->nodes, sizeof(msl_record_node));
  msl_record_extend(L, &record->strings, sizeof(msl_record_string));
  return record;
}

msl_record *msl_check_record(lua_State *L, int index) {
  msl_record *record = *(msl_record **)luaL_checkudata(L, index, RECORD);
  luaL_argcheck(L, record->order.size > 0, index, "the record has been collected");
  return record;
}

uint32_t msl_check_node(lua_State *L, const msl_record *record, int index) {
  lua_Integer number = luaL_checkinteger(L, index);
  luaL_argcheck(L, number >= 1 && (uint64_t)number <= msl_node_count(record), index, "no node");
  return (uint32_t)number;
}

static msl_record_string string_at(lua_State *L, int index) {
  msl_record_string text = {0};
  text.bytes = lua_tolstring(L, index, &text.size);
  for (size_t at = 0; at < sizeof text.start; at++) {
    text.start = text.start << 8 | (at < text.size ? (uint8_t)text.bytes[at] : 0);
  }
  return text;
}

uint32_t msl_add_string(lua_State *L, msl_record *record, int strings) {
  uint32_t number = (uint32_t)MS_COUNT(msl_record_string, record->strings);
  msl_record_string *added = msl_record_extend(L, &record->strings, sizeof *added);
  *added = string_at(L, -1);
  msl_rawseti(L, strings, number);
  return number;
}

// ---- Keys

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int class_of(uint8_t tag) {
  return tag == MSL_TAG_REAL ? MSL_TAG_INTEGER : tag;
}

static double real_key(const msl_link *link) {
  return link->key_tag == MSL_TAG_REAL ? link->key.real : (double)link->key.integer;
}

int msl_compare_keys(const msl_record *record, const msl_link *link, const msl_record *other,
                     const msl_link *other_link) {
  int classes = class_of(link->key_tag) - class_of(other_link->key_tag);
  if (classes != 0) return classes;
  if (link->key_tag == MSL_TAG_STRING) {
    msl_record_string a = msl_string_of(record, link->key.number);
    msl_record_string b = msl_string_of(other, other_link->key.number);
    if (a.start != b.start) return ORDER(a.start, b.start);
    int order = memcmp(a.bytes, b.bytes, a.size < b.size ? a.size : b.size);
    return order != 0 ? order : ORDER(a.size, b.size);
  }
  if (link->key_tag == MSL_TAG_REAL || other_link->key_tag == MSL_TAG_REAL) {
    return ORDER(real_key(link), real_key(other_link));
  }
  return ORDER(link->key.integer, other_link->key.integer);
}

const msl_link *msl_find_link(const msl_record *record, uint32_t holder, const msl_record *other,
                              const msl_link *wanted) {
  uint32_t low = msl_node_of(record, holder)->first;
  uint32_t high = low + msl_node_of(record, holder)->count;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    int order = msl_compare_keys(record, msl_link_at(record, middle), other, wanted);
    if (order == 0) return msl_link_at(record, middle);
    *(order < 0 ? &low : &high) = middle + (order < 0);
  }
  return NULL;
}

void msl_read_lone_key(lua_State *L, int index, msl_lone_key *key) {
  msl_item item = msl_item_at(L, index, lua_type(L, index));
  key->record.strings.data = (char *)&key->text;
  key->link = (msl_link){.key_tag = MSL_TAG_NODE};
  if (item.type == MSL_ITEM_STRING) {
    key->link.key_tag = MSL_TAG_STRING;
    key->text = string_at(L, index);
  } else if (item.type == MSL_ITEM_INTEGER || item.type == MSL_ITEM_REAL) {
    key->link.key_tag = item.type == MSL_ITEM_REAL ? MSL_TAG_REAL : MSL_TAG_INTEGER;
    key->link.key.integer = item.integer;
  } else if (item.type == MSL_ITEM_TRUE || item.type == MSL_ITEM_FALSE) {
    key->link.key_tag = item.type == MSL_ITEM_TRUE ? MSL_TAG_TRUE : MSL_TAG_FALSE;
  } else if (lua_touserdata(L, index) == &METATABLE_KEY) {
    key->link.key_tag = MSL_TAG_METATABLE;
  }
}

static void push_scalar(lua_State *L, uint8_t tag, msl_payload payload, int strings) {
  switch (tag) {
  case MSL_TAG_INTEGER: msl_pushint64(L, payload.integer); break;
  case MSL_TAG_REAL: lua_pushnumber(L, (lua_Number)payload.real); break;
  case MSL_TAG_STRING: (void)msl_rawgeti(L, strings, payload.integer); break;
  case MSL_TAG_NODE: lua_pushlightuserdata(L, (void *)&OBJECT_KEY); break;
  case MSL_TAG_METATABLE: lua_pushlightuserdata(L, (void *)&METATABLE_KEY); break;
  default: lua_pushboolean(L, tag == MSL_TAG_TRUE);
  }
}

void msl_push_link_key(lua_State *L, const msl_link *link, int strings) {
  push_scalar(L, link->key_tag, link->key, strings);
}

// ---- Paths

msl_grade msl_grade_of(const msl_record *record, uint32_t holder, const msl_link *link) {
  if (link->key_tag == MSL_TAG_NODE) return MSL_UNSPELT;
  if (msl_node_of(record, holder)->kind == MSL_NODE_FUNCTION) {
    return link->variable ? MSL_BY_UPVALUE : MSL_UNSPELT; // the latter is its environment
  }
  return class_of(link->key_tag) == MSL_TAG_INTEGER ? MSL_BY_INDEX : MSL_BY_KEY;
}

typedef struct {
  uint32_t holder, position, target;
} step;

static void reach(lua_State *L, msl_record *record, step taken, msl_grade grade) {
  msl_record_node *node = msl_node_of(record, taken.target);
  if (node->parent || taken.target == 1) return;
  uint8_t before = msl_node_of(record, taken.holder)->grade;
  node->parent = taken.holder;
  node->arrival = taken.position;
  node->grade = before > grade ? before : (uint8_t)grade;
  *(uint32_t *)msl_record_extend(L, &record->order, sizeof(uint32_t)) = taken.target;
}

static void offer(lua_State *L, msl_record *record, step offered, msl_grade grade) {
  if (grade == MSL_BY_KEY) {
    reach(L, record, offered, grade);
  } else if (!msl_node_of(record, offered.target)->parent) {
    *(step *)msl_record_extend(L, &record->scratch[grade], sizeof offered) = offered;
  }
}

static void offer_links(lua_State *L, msl_record *record, uint32_t holder) {
  const msl_record_node *node = msl_node_of(record, holder);
  for (uint32_t at = node->first; at < node->first + node->count; at++) {
    const msl_link *link = msl_link_at(record, at);
    if (link->key_tag == MSL_TAG_NODE) {
      offer(L, record, (step){holder, at, (uint32_t)link->key.number}, MSL_UNSPELT);
    }
    if (link->value_tag == MSL_TAG_NODE) {
      step offered = {holder, at, (uint32_t)link->value.number};
      offer(L, record, offered, msl_grade_of(record, holder, link));
    }
  }
}

// Breadth first, and links of a worse grade wait until the better ones lead nowhere new: an update
// moves the entries of a list, and a file's locals are often scratch.
void msl_find_paths(lua_State *L, msl_record *record) {
  msl_record_free_passing(record);
  *(uint32_t *)msl_record_extend(L, &record->order, sizeof(uint32_t)) = 1;
  for (size_t next = 0; next < MS_COUNT(uint32_t, record->order);) {
    offer_links(L, record, MS_ARRAY(uint32_t, record->order)[next++]);
    for (int grade = 1; grade < MSL_GRADES && next == MS_COUNT(uint32_t, record->order); grade++) {
      ms_buffer *steps = &record->scratch[grade];
      for (size_t at = 0; at < MS_COUNT(step, *steps); at++) {
        reach(L, record, MS_ARRAY(step, *steps)[at], (msl_grade)grade);
      }
      steps->size = 0;
    }
  }
  msl_record_free_passing(record);
}

// ---- Methods

enum { SELF = 1, NODE };

// Pushes the record's table of strings, and returns its place.
static int push_strings(lua_State *L) {
  msl_getuservalue(L, SELF);
  (void)msl_rawgeti(L, -1, MSL_RECORD_STRINGS);
  return lua_gettop(L);
}

// record:count() -> the number of the last node
static int count(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)msl_node_count(msl_check_record(L, SELF)));
  return 1;
}

// record:number(value) -> its node | nothing, if the scan did not enter it
static int number_of(lua_State *L) {
  const msl_record *record = msl_check_record(L, SELF);
  uint32_t found = msl_number_at(&record->numbers, (uintptr_t)lua_topointer(L, 2));
  lua_pushinteger(L, (lua_Integer)found);
  return found && msl_node_of(record, found)->kind != MSL_NODE_LEFT &&
         lua_type(L, 2) != LUA_TLIGHTUSERDATA;
}

// record:kind(node) -> kind, code, chunk name
static int kind(lua_State *L) {
  static const char *const KINDS[] = {"table", "function", "object", "left"};
  const msl_record *record = msl_check_record(L, SELF);
  const msl_record_node *node = msl_node_of(record, msl_check_node(L, record, NODE));
  int strings = push_strings(L);
  lua_pushstring(L, KINDS[node->kind]);
  lua_pushinteger(L, (lua_Integer)node->code);
  (void)msl_rawgeti(L, strings, node->chunk);
  return 3;
}

// record:parent(node) -> holder, key, whether a name can spell the path | nothing, for the root
static int parent(lua_State *L) {
  const msl_record *record = msl_check_record(L, SELF);
  const msl_record_node *node = msl_node_of(record, msl_check_node(L, record, NODE));
  if (!node->parent) return 0;
  int strings = push_strings(L);
  lua_pushinteger(L, (lua_Integer)node->parent);
  msl_push_link_key(L, msl_link_at(record, node->arrival), strings);
  lua_pushboolean(L, node->grade != MSL_UNSPELT);
  return 3;
}

static void push_cell(lua_State *L, uint8_t tag, msl_payload payload, int values, int strings) {
  if (tag != MSL_TAG_NODE) {
    push_scalar(L, tag, payload, strings);
    return;
  }
  msl_pushint64(L, payload.integer);
  lua_gettable(L, values);
}

// record:members(node, values) -> { [key] = value }, with `values[n]` in place of each node n
static int members(lua_State *L) {
  enum { VALUES = NODE + 1 };
  const msl_record *record = msl_check_record(L, SELF);
  msl_record_node node = *msl_node_of(record, msl_check_node(L, record, NODE));
  luaL_checktype(L, VALUES, LUA_TTABLE);
  int strings = push_strings(L);
  lua_createtable(L, 0, (int)node.count);
  for (uint32_t at = node.first; at < node.first + node.count; at++) {
    const msl_link *link = msl_link_at(record, at);
    push_cell(L, link->key_tag, link->key, VALUES, strings);
    push_cell(L, link->value_tag, link->value, VALUES, strings);
    lua_isnil(L, -2) ? lua_pop(L, 2) : lua_rawset(L, -3);
  }
  return 1;
}

// record:variables(node) -> { [name] = number }, for a function's upvalues
static int variables(lua_State *L) {
  const msl_record *record = msl_check_record(L, SELF);
  msl_record_node node = *msl_node_of(record, msl_check_node(L, record, NODE));
  int strings = push_strings(L);
  lua_newtable(L);
  for (uint32_t at = node.first; at < node.first + node.count; at++) {
    if (!msl_link_at(record, at)->variable) continue;
    msl_push_link_key(L, msl_link_at(record, at), strings);
    lua_pushinteger(L, (lua_Integer)msl_link_at(record, at)->variable);
    lua_rawset(L, -3);
  }
  return 1;
}

// record:children(node) -> their nodes, and their keys, in the order of the keys
static int children(lua_State *L) {
  const msl_record *record = msl_check_record(L, SELF);
  msl_record_node node = *msl_node_of(record, msl_check_node(L, record, NODE));
  int strings = push_strings(L);
  lua_newtable(L);
  lua_newtable(L);
  int64_t found = 0;
  for (uint32_t at = node.first; at < node.first + node.count; at++) {
    const msl_link *link = msl_link_at(record, at);
    for (int is_value = 0; is_value < 2; is_value++) {
      if ((is_value ? link->value_tag : link->key_tag) != MSL_TAG_NODE) continue;
      msl_pushint64(L, is_value ? link->value.integer : link->key.integer);
      msl_rawseti(L, -3, ++found);
      msl_push_link_key(L, link, strings);
      msl_rawseti(L, -2, found);
    }
  }
  return 2;
}

// record:child(node, key, key_node) -> the node under that key | nothing
static int child(lua_State *L) {
  enum { KEY = NODE + 1, KEY_NODE };
  const msl_record *record = msl_check_record(L, SELF);
  uint32_t holder = msl_check_node(L, record, NODE);
  msl_lone_key key;
  msl_read_lone_key(L, KEY, &key);
  if (key.link.key_tag == MSL_TAG_NODE) key.link.key.integer = lua_tointeger(L, KEY_NODE);
  const msl_link *link = msl_find_link(record, holder, &key.record, &key.link);
  if (!link || link->value_tag != MSL_TAG_NODE) return 0;
  msl_pushint64(L, link->value.integer);
  return 1;
}

// record:all(kind) -> the nodes of that kind, each after its parent
static int all(lua_State *L) {
  static const char *const KINDS[] = {"table", "function", "object", "left", NULL};
  const msl_record *record = msl_check_record(L, SELF);
  int wanted = luaL_checkoption(L, 2, NULL, KINDS);
  lua_newtable(L);
  int64_t found = 0;
  for (size_t at = 0; at < MS_COUNT(uint32_t, record->order); at++) {
    uint32_t number = MS_ARRAY(uint32_t, record->order)[at];
    if (msl_node_of(record, number)->kind != wanted) continue;
    lua_pushinteger(L, (lua_Integer)number);
    msl_rawseti(L, -2, ++found);
  }
  return 1;
}

// record:chunks() -> the set of the chunk names of its functions
static int chunks(lua_State *L) {
  const msl_record *record = msl_check_record(L, SELF);
  int strings = push_strings(L);
  lua_newtable(L);
  uint32_t last = 0;
  for (uint32_t number = 1; number <= msl_node_count(record); number++) {
    uint32_t chunk = msl_node_of(record, number)->chunk;
    if (!chunk || chunk == last) continue;
    (void)msl_rawgeti(L, strings, last = chunk);
    lua_pushboolean(L, true);
    lua_rawset(L, -3);
  }
  return 1;
}

void msl_open_records(lua_State *L, const luaL_Reg *const *more) {
  static const luaL_Reg methods[] = {
      {"count", count},     {"number", number_of},    {"kind", kind},         {"parent", parent},
      {"members", members}, {"variables", variables}, {"children", children}, {"child", child},
      {"all", all},         {"chunks", chunks},       {NULL, NULL},
  };
  lua_pushlightuserdata(L, (void *)&METATABLE_KEY);
  lua_setfield(L, -2, "METATABLE_KEY");
  lua_pushlightuserdata(L, (void *)&OBJECT_KEY);
  lua_setfield(L, -2, "OBJECT_KEY");
  luaL_newmetatable(L, RECORD);
  lua_newtable(L);
  msl_setfuncs(L, methods);
  for (; *more; more++) msl_setfuncs(L, *more);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
}
