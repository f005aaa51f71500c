#include "bind/lib/walk.h"

#include <string.h>

#include "bind/lib/changes.h"
#include "bind/lib/code_hash.h"
#include "bind/lib/direct.h"
#include "bind/lib/functions.h"
#include "bind/lib/record.h"

// The stack: the arguments, the results, and our own.
enum {
  ROOT = 1,
  SPECIAL,
  AVOIDED,
  EXAMINE,
  FOREIGN,
  RECORD,
  VALUES,
  STRINGS,
  SUSPECTS,
  SHOWN,   // by node, what `examine` gave in place of its members
  PENDING, // the holder's objects that were met through Lua's API and have no node yet
  GLOBALS,
  HOLDER,
};

// The uses of the record's `passing` numberings, and of its `scratch`.
enum { MARKED, KINDS, TEXTS, VARIABLES };
enum { SPARE_LINKS, ITEMS, MODELS };

// The tags of a value that gets its node once the links are sorted: in PENDING, or in ITEMS.
enum { PENDING_TAG = MSL_TAGS, ITEM_TAG };

typedef struct {
  lua_State *L;
  msl_record *record;
  int64_t pending;
  uint32_t avoided; // how many of the MARKED values are. The later ones are special.
} walker;

static void mark_keys(walker *walk, int set) {
  lua_State *L = walk->L;
  for (lua_pushnil(L); lua_next(L, set); lua_pop(L, 1)) {
    msl_give_number(L, &walk->record->passing[MARKED], (uintptr_t)lua_topointer(L, -2));
  }
}

// The number of a string that is known by this address, or 0 if the caller is to add it now.
MS_INLINE uint32_t known_string(walker *walk, const char *bytes) {
  uint32_t number = msl_give_number(walk->L, &walk->record->passing[TEXTS], (uintptr_t)bytes);
  return number < MS_COUNT(msl_record_string, walk->record->strings) ? number : 0;
}

static uint32_t string_of(walker *walk, const char *text) {
  uint32_t number = known_string(walk, text);
  if (number) return number;
  lua_pushstring(walk->L, text);
  return msl_add_string(walk->L, walk->record, STRINGS);
}

// What the value on top of the stack has in common with others that can be treated alike, or 0.
static uintptr_t kind_of(walker *walk, int type) {
  lua_State *L = walk->L;
  if (type == LUA_TFUNCTION) return walk->record->is_direct ? (uintptr_t)msl_direct_code(L, -1) : 0;
  if (type != LUA_TTABLE && type != LUA_TUSERDATA) return 0;
  uintptr_t kind = type == LUA_TTABLE ? 1 : 2;
  if (lua_getmetatable(L, -1)) {
    kind += (uintptr_t)lua_topointer(L, -1);
    lua_pop(L, 1);
  }
  return kind;
}

static void note_code(walker *walk, msl_record_node *node) {
  lua_Debug info;
  lua_pushvalue(walk->L, -1);
  lua_getinfo(walk->L, ">S", &info);
  node->code = msl_code_hash(walk->L, &info);
  node->chunk = string_of(walk, info.source);
}

// False unless `examine` has called a value of that kind ordinary.
MS_INLINE bool copy_model(const msl_record *record, msl_record_node *node, uintptr_t kind) {
  uint32_t known = msl_number_at(&record->passing[KINDS], kind);
  if (!known) return false;
  const msl_record_node *model =
      msl_node_of(record, MS_ARRAY(uint32_t, record->scratch[MODELS])[known - 1]);
  node->kind = model->kind;
  node->code = model->code;
  node->chunk = model->chunk;
  return true;
}

// Asks `examine` about the value on top of the stack, unless it has called its kind ordinary.
static void examine(walker *walk, uint32_t number, int type, bool is_special) {
  lua_State *L = walk->L;
  msl_record *record = walk->record;
  msl_record_node *node = msl_node_of(record, number);
  uintptr_t kind = is_special ? 0 : kind_of(walk, type);
  if (copy_model(record, node, kind)) return;
  lua_pushvalue(L, EXAMINE);
  lua_pushvalue(L, -2);
  lua_call(L, 1, 2);
  bool is_admitted = lua_toboolean(L, -2);
  node->is_special = is_special || !lua_isnil(L, -1);
  msl_rawseti(L, SHOWN, number);
  lua_pop(L, 1);
  if (!is_admitted) return;
  bool has_code = type == LUA_TFUNCTION && !lua_iscfunction(L, -1);
  node->kind = type == LUA_TTABLE ? MSL_NODE_TABLE : has_code ? MSL_NODE_FUNCTION : MSL_NODE_OBJECT;
  if (has_code) note_code(walk, node);
  if (kind && !node->is_special) {
    *(uint32_t *)msl_record_extend(L, &record->scratch[MODELS], sizeof number) = number;
    msl_give_number(L, &record->passing[KINDS], kind);
  }
}

// Decides whether a new node is entered or left. It may run Lua code.
static void classify(walker *walk, uint32_t number) {
  lua_State *L = walk->L;
  const msl_record *record = walk->record;
  msl_record_node *node = msl_node_of(record, number);
  const void *address = msl_address_of(record, number);
  uint32_t mark = msl_number_at(&record->passing[MARKED], (uintptr_t)address);
  bool is_special = mark > walk->avoided || (mark && number == 1);
  bool is_direct_table = node->kind == MSL_NODE_TABLE;
  node->kind = MSL_NODE_LEFT;
  if (mark && !is_special) return;
  if (is_direct_table && !is_special && lua_isnil(L, FOREIGN) &&
      copy_model(record, node, (uintptr_t)msl_direct_metatable(address) + 1))
    return;
  int top = lua_gettop(L);
  int type = msl_rawgeti(L, VALUES, number);
  bool is_foreign = number > 1 && !lua_isnil(L, FOREIGN) && msl_gettable(L, FOREIGN) == LUA_TTABLE;
  if (!is_foreign && type != LUA_TLIGHTUSERDATA) {
    if (!lua_isnil(L, FOREIGN)) (void)msl_rawgeti(L, VALUES, number);
    examine(walk, number, type, is_special);
  }
  lua_settop(L, top);
}

// Pops a new object into VALUES. It is classified when its turn comes.
static void add_node(walker *walk, uint32_t number, bool is_direct_table) {
  msl_record_node *node = msl_record_extend(walk->L, &walk->record->nodes, sizeof *node);
  node->kind = is_direct_table ? MSL_NODE_TABLE : MSL_NODE_LEFT;
  msl_rawseti(walk->L, VALUES, number);
}

// Pops an object, and returns its node. A light userdata may point at another object.
static uint32_t meet(walker *walk) {
  lua_State *L = walk->L;
  uintptr_t address = (uintptr_t)lua_topointer(L, -1);
  address = lua_type(L, -1) == LUA_TLIGHTUSERDATA ? ~address : address;
  uint32_t number = msl_give_number(L, &walk->record->numbers, address);
  number > msl_node_count(walk->record) ? add_node(walk, number, false) : lua_pop(L, 1);
  return number;
}

static uint32_t meet_item(walker *walk, const msl_item *item) {
  if (item->type != MSL_ITEM_TABLE) {
    msl_push_direct(walk->L, item);
    return meet(walk);
  }
  uint32_t number = msl_give_number(walk->L, &walk->record->numbers, (uintptr_t)item->table);
  if (number > msl_node_count(walk->record)) {
    msl_push_direct(walk->L, item);
    add_node(walk, number, true);
  }
  return number;
}

// The item is at `index`, unless that is 0 and the direct reader gave it.
MS_INLINE uint8_t to_cell(walker *walk, const msl_item *item, int index, msl_payload *payload) {
  lua_State *L = walk->L;
  switch (item->type) {
  case MSL_ITEM_FALSE: return MSL_TAG_FALSE;
  case MSL_ITEM_TRUE: return MSL_TAG_TRUE;
  case MSL_ITEM_INTEGER: payload->integer = item->integer; return MSL_TAG_INTEGER;
  case MSL_ITEM_REAL: {
    double real = payload->real = item->real;
    bool is_whole = !MSL_HAS_INTEGERS && real > -0x1p53 && real < 0x1p53 &&
                    real == (double)(int64_t)real && (real != 0 || payload->number == 0);
    if (is_whole) payload->integer = (int64_t)real;
    return is_whole ? MSL_TAG_INTEGER : MSL_TAG_REAL;
  }
  case MSL_ITEM_STRING:
    payload->number = known_string(walk, item->bytes);
    if (payload->number) return MSL_TAG_STRING;
    index ? lua_pushvalue(L, index) : msl_push_direct_string(L, item);
    payload->number = msl_add_string(L, walk->record, STRINGS);
    return MSL_TAG_STRING;
  default:
    if (index) {
      lua_pushvalue(L, index);
      msl_rawseti(L, PENDING, payload->integer = ++walk->pending);
      return PENDING_TAG;
    }
    payload->number = MS_COUNT(msl_item, walk->record->scratch[ITEMS]);
    *(msl_item *)msl_record_extend(L, &walk->record->scratch[ITEMS], sizeof *item) = *item;
    return ITEM_TAG;
  }
}

MS_INLINE uint8_t settle(walker *walk, uint8_t tag, msl_payload *payload) {
  if (tag == ITEM_TAG) {
    msl_item item = MS_ARRAY(msl_item, walk->record->scratch[ITEMS])[payload->number];
    payload->number = meet_item(walk, &item);
  } else if (tag == PENDING_TAG) {
    (void)msl_rawgeti(walk->L, PENDING, payload->integer);
    payload->number = meet(walk);
  }
  return tag < MSL_TAGS ? tag : MSL_TAG_NODE;
}

// Adds the members of the table on top of the stack, or else of `table`. A key that is an object
// gets its node at once, since the links are sorted by that. Returns their part of its state.
MS_INLINE uint64_t add_members(walker *walk, const void *table, bool direct) {
  msl_cursor cursor = msl_open_cursor(walk->L, table, direct ? 0 : lua_gettop(walk->L), direct);
  msl_item key = {0};
  msl_item value = {0};
  uint64_t state = 0;
  while (msl_next(&cursor, &key, &value, direct)) {
    state +=
        msl_mix(msl_bits_of(walk->L, &key, -2, direct), msl_bits_of(walk->L, &value, -1, direct));
    msl_link *link = msl_record_extend(walk->L, &walk->record->links, sizeof *link);
    link->key_tag = settle(walk, to_cell(walk, &key, direct ? 0 : -2, &link->key), &link->key);
    link->value_tag = to_cell(walk, &value, direct ? 0 : -1, &link->value);
  }
  return state;
}

// Adds the value on top of the stack, under a name or else as the metatable.
static msl_link *add_top(walker *walk, const char *name) {
  msl_item value = msl_item_at(walk->L, -1, lua_type(walk->L, -1));
  msl_link *link = msl_record_extend(walk->L, &walk->record->links, sizeof *link);
  link->value_tag = to_cell(walk, &value, -1, &link->value);
  link->key_tag = name ? MSL_TAG_STRING : MSL_TAG_METATABLE;
  link->key.number = name ? string_of(walk, name) : 0;
  return link;
}

static uint32_t variable_at(walker *walk, int number) {
#if MSL_SHARES_UPVALUES
  uintptr_t variable = (uintptr_t)lua_upvalueid(walk->L, HOLDER, number);
  return msl_give_number(walk->L, &walk->record->passing[VARIABLES], variable);
#else
  (void)number;
  return (uint32_t)MS_COUNT(msl_link, walk->record->links);
#endif
}

// Returns the function's state. Of a special one, it adds the upvalues that SHOWN has.
static uint64_t add_upvalues(walker *walk, uint32_t node) {
  lua_State *L = walk->L;
  (void)msl_rawgeti(L, VALUES, node); // HOLDER
  int shown = msl_node_of(walk->record, node)->is_special ? msl_rawgeti(L, SHOWN, node) : LUA_TNIL;
  int top = lua_gettop(L);
  uint64_t state = 0;
  const char *name = NULL;
  for (int number = 1; (name = lua_getupvalue(L, HOLDER, number)) != NULL; number++) {
    state = msl_add_upvalue_state(L, state);
    bool is_hidden = shown == LUA_TBOOLEAN || lua_isnil(L, -1);
    if (!msl_is_scanned_upvalue(name)) {
      if (!is_hidden && name[0] == '_' && !lua_rawequal(L, -1, GLOBALS)) add_top(walk, name);
    } else if (!is_hidden && (shown == LUA_TNIL || msl_getfield(L, top, name) != LUA_TNIL)) {
      msl_link *link = add_top(walk, name);
      link->variable = variable_at(walk, number);
    }
    lua_settop(L, top);
  }
#if LUA_VERSION_NUM == 501
  lua_getfenv(L, HOLDER);
  if (shown != LUA_TBOOLEAN && !lua_rawequal(L, -1, GLOBALS)) add_top(walk, "_ENV");
#endif
  lua_settop(L, HOLDER - 1);
  return state;
}

// The many keys of a large table lie all over memory.
static void prefetch_keys(lua_State *L, const void *table) {
  enum { LARGE = 64 };
#if MSL_HAS_DIRECT
  msl_cursor cursor = msl_open_cursor(L, table, 0, true);
  if (cursor.nodes_end - cursor.node < LARGE) return;
  msl_item key = {0};
  msl_item value = {0};
  while (msl_next(&cursor, &key, &value, true)) {
    if (key.type == MSL_ITEM_STRING) ms_prefetch((uintptr_t)key.bytes, 1);
  }
#endif
  (void)L, (void)table;
}

// Returns the table's state.
static uint64_t add_table(walker *walk, uint32_t node) {
  lua_State *L = walk->L;
  const msl_record *record = walk->record;
  bool is_special = msl_node_of(record, node)->is_special;
  bool is_direct = record->is_direct && !is_special;
  const void *metatable = is_direct ? msl_direct_metatable(msl_address_of(record, node)) : NULL;
  if (is_direct) prefetch_keys(L, msl_address_of(record, node));
  uint64_t state = is_direct ? add_members(walk, msl_address_of(record, node), true) : 0;
  if (!is_direct || metatable) {
    (void)msl_rawgeti(L, VALUES, node); // HOLDER
    int shown = is_special ? msl_rawgeti(L, SHOWN, node) : LUA_TNIL;
    if (shown != LUA_TTABLE) lua_settop(L, HOLDER);
    if (!is_direct && shown != LUA_TBOOLEAN) add_members(walk, NULL, false);
    if (lua_getmetatable(L, HOLDER)) add_top(walk, NULL);
    lua_settop(L, HOLDER - 1);
  }
  return is_direct ? state + (uintptr_t)metatable : msl_state_of(L, record, node, VALUES);
}

MS_INLINE bool is_before(const msl_record *record, const msl_link *a, const msl_link *b) {
  if (a->key_tag == MSL_TAG_INTEGER && b->key_tag == MSL_TAG_INTEGER) {
    return a->key.integer < b->key.integer;
  }
  if (a->key_tag == MSL_TAG_STRING && b->key_tag == MSL_TAG_STRING) {
    uint64_t start = msl_string_of(record, a->key.number).start;
    uint64_t other = msl_string_of(record, b->key.number).start;
    if (start != other) return start < other;
  }
  return msl_compare_keys(record, a, record, b) < 0;
}

// A merge sort, since qsort can pass no record to its comparison. `spare` has room for half.
static void sort_links(const msl_record *record, msl_link *links, size_t count, msl_link *spare) {
  enum { FEW = 6 };
  for (size_t at = 1; count <= FEW && at < count; at++) {
    msl_link link = links[at];
    size_t to = at;
    for (; to > 0 && is_before(record, &link, &links[to - 1]); to--) links[to] = links[to - 1];
    links[to] = link;
  }
  if (count <= FEW) return;
  size_t half = count / 2;
  sort_links(record, links, half, spare);
  sort_links(record, links + half, count - half, spare);
  if (!is_before(record, &links[half], &links[half - 1])) return;
  memcpy(spare, links, half * sizeof *links);
  for (size_t left = 0, right = half, to = 0; left < half; to++) {
    bool is_right = right < count && is_before(record, &links[right], &spare[left]);
    links[to] = is_right ? links[right++] : spare[left++];
  }
}

// Objects get their nodes in the order of their keys, so that equal programs give equal records. No
// Lua code and no step of the collector runs until all that the direct reader gave is in VALUES.
static void enter(walker *walk, uint32_t number) {
  lua_State *L = walk->L;
  msl_record *record = walk->record;
  uint32_t first = (uint32_t)MS_COUNT(msl_link, record->links);
  walk->pending = 0;
  record->scratch[ITEMS].size = 0;
  bool is_table = msl_node_of(record, number)->kind == MSL_NODE_TABLE;
  uint64_t state = is_table ? add_table(walk, number) : add_upvalues(walk, number);
  uint32_t count = (uint32_t)MS_COUNT(msl_link, record->links) - first;
  msl_link *links = count ? msl_link_at(record, first) : NULL;
  ms_buffer *spare = &record->scratch[SPARE_LINKS];
  if (spare->size < count * sizeof *links) msl_record_extend(L, spare, count * sizeof *links);
  if (count > 1) sort_links(record, links, count, MS_ARRAY(msl_link, *spare));
  for (uint32_t at = 0; at < count; at++) {
    links[at].value_tag = settle(walk, links[at].value_tag, &links[at].value);
  }
  msl_record_node *node = msl_node_of(record, number);
  node->first = first;
  node->count = count;
  node->state = state;
}

// Those that are special, or hold what is special or left.
static void list_suspects(lua_State *L, const msl_record *record) {
  int64_t count = 0;
  for (uint32_t number = 1; number <= msl_node_count(record); number++) {
    const msl_record_node *node = msl_node_of(record, number);
    bool is_suspect = node->is_special;
    for (uint32_t at = node->first; at < node->first + node->count && !is_suspect; at++) {
      const msl_link *link = msl_link_at(record, at);
      const msl_record_node *member =
          link->value_tag == MSL_TAG_NODE ? msl_node_of(record, link->value.number) : node;
      is_suspect = member->is_special || member->kind == MSL_NODE_LEFT;
    }
    if (!is_suspect) continue;
    lua_pushinteger(L, (lua_Integer)number);
    msl_rawseti(L, SUSPECTS, ++count);
  }
}

int msl_walk(lua_State *L) {
  luaL_checktype(L, SPECIAL, LUA_TTABLE);
  luaL_checktype(L, AVOIDED, LUA_TTABLE);
  lua_settop(L, FOREIGN);
  luaL_checkstack(L, HOLDER + LUA_MINSTACK, NULL);
  bool is_direct = msl_probe_tables(L) && msl_probe_closures(L);
  walker walk = {L, msl_push_record(L), 0, 0};
  walk.record->is_direct = is_direct;
  for (int table = SUSPECTS; table <= PENDING; table++) lua_newtable(L);
  msl_pushglobals(L);
  mark_keys(&walk, AVOIDED);
  walk.avoided = msl_numbered(&walk.record->passing[MARKED]);
  mark_keys(&walk, SPECIAL);
  lua_pushvalue(L, ROOT);
  for (uint32_t number = meet(&walk); number <= msl_node_count(walk.record); number++) {
    msl_look_ahead(walk.record, number);
    classify(&walk, number);
    uint8_t kind = msl_node_of(walk.record, number)->kind;
    if (kind == MSL_NODE_TABLE || kind == MSL_NODE_FUNCTION) enter(&walk, number);
  }
  list_suspects(L, walk.record);
  msl_find_paths(L, walk.record);
  lua_settop(L, SUSPECTS);
  lua_remove(L, STRINGS);
  return 3;
}
