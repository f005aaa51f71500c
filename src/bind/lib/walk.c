#include "bind/lib/walk.h"

#include <string.h>

#include "bind/lib/code_hash.h"
#include "bind/lib/functions.h"
#include "bind/lib/record.h"

// ---- States

// Objects and strings count by address. The record keeps them alive, so no address is used again.
MS_INLINE uint64_t bits_of(lua_State *L, const msl_item *item, int index, bool direct) {
  uint64_t bits = item->bits;
  if (item->type == MSL_ITEM_STRING) bits = (uintptr_t)item->bytes;
  if (item->type == MSL_ITEM_TABLE) bits = (uintptr_t)item->table;
  if (item->type == MSL_ITEM_OTHER && !direct) bits = (uintptr_t)lua_topointer(L, index);
  return bits ^ (item->type + 1) * MS_GOLDEN_RATIO;
}

// A sum, since a table that grows and shrinks again lists its members in another order.
MS_INLINE uint64_t sum_members(lua_State *L, const void *table, bool direct) {
  msl_cursor cursor = msl_open_cursor(L, table, direct ? 0 : lua_gettop(L), direct);
  uint64_t sum = 0;
  msl_item key = {0};
  msl_item value = {0};
  while (msl_next(&cursor, &key, &value, direct)) {
    sum += msl_mix(bits_of(L, &key, -2, direct), bits_of(L, &value, -1, direct));
  }
  return sum;
}

static uint64_t state_of(lua_State *L, const msl_record *record, uint32_t number, int values) {
  const msl_record_node *node = msl_node_of(record, number);
  if (node->kind == MSL_NODE_TABLE && record->is_direct) {
    return sum_members(L, node->address, true) + (uintptr_t)msl_direct_metatable(node->address);
  }
  if (node->kind != MSL_NODE_TABLE && !node->count) return 0;
  uint64_t state = 0;
  (void)msl_rawgeti(L, values, number);
  if (node->kind == MSL_NODE_TABLE) {
    state = sum_members(L, NULL, false);
    if (lua_getmetatable(L, -1)) {
      state += (uintptr_t)lua_topointer(L, -1);
      lua_pop(L, 1);
    }
  }
  for (int at = 1; node->kind == MSL_NODE_FUNCTION && lua_getupvalue(L, -1, at); at++) {
    msl_item item = msl_item_at(L, -1, lua_type(L, -1));
    state = msl_mix(state, bits_of(L, &item, -1, false));
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  return state;
}

// ---- The walk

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
  PENDING, // the holder's objects that have no node yet
  GLOBALS,
  HOLDER,
};

// The uses of the record's `passing` numberings.
enum { MARKS, KINDS, TEXTS, VARIABLES };
enum { IS_SPECIAL = 1, IS_AVOIDED };

// The tag of an object in PENDING, until the links are sorted and it gets its node.
enum { PENDING_TAG = MSL_TAGS };

typedef struct {
  lua_State *L;
  msl_record *record;
  int64_t pending, suspects;
} walker;

static void mark_keys(walker *walk, int set, uint32_t mark) {
  lua_State *L = walk->L;
  for (lua_pushnil(L); lua_next(L, set); lua_pop(L, 1)) {
    const void *address = lua_topointer(L, -2);
    if (address) *msl_number_slot(L, &walk->record->passing[MARKS], address) = mark;
  }
}

static uint32_t string_at(walker *walk, int index) {
  const char *bytes = lua_tostring(walk->L, index);
  uint32_t *slot = msl_number_slot(walk->L, &walk->record->passing[TEXTS], bytes);
  if (!*slot) {
    lua_pushvalue(walk->L, index);
    *slot = msl_add_string(walk->L, walk->record, STRINGS);
  }
  return *slot;
}

// What the value on top of the stack has in common with others that can be treated alike, or NULL.
static const void *kind_of(walker *walk, int type) {
  static const char BARE[2] = {0};
  lua_State *L = walk->L;
  if (type == LUA_TFUNCTION) return walk->record->is_direct ? msl_direct_code(L, -1) : NULL;
  if (type != LUA_TTABLE && type != LUA_TUSERDATA) return NULL;
  if (!lua_getmetatable(L, -1)) return &BARE[type == LUA_TTABLE];
  const char *metatable = lua_topointer(L, -1);
  lua_pop(L, 1);
  return metatable + (type == LUA_TTABLE);
}

static void note_code(walker *walk, msl_record_node *node) {
  lua_Debug info;
  lua_pushvalue(walk->L, -1);
  lua_getinfo(walk->L, ">S", &info);
  node->code = msl_code_hash(walk->L, &info);
  lua_pushstring(walk->L, info.source);
  node->chunk = string_at(walk, -1);
  lua_pop(walk->L, 1);
}

// Asks `examine` about the value on top of the stack, unless it has called its kind ordinary.
static void classify(walker *walk, uint32_t number, int type, bool is_special) {
  lua_State *L = walk->L;
  msl_record *record = walk->record;
  msl_record_node *node = msl_node_of(record, number);
  const void *kind = is_special ? NULL : kind_of(walk, type);
  uint32_t model = kind ? msl_number_at(&record->passing[KINDS], kind) : 0;
  if (model) {
    node->kind = msl_node_of(record, model)->kind;
    node->code = msl_node_of(record, model)->code;
    node->chunk = msl_node_of(record, model)->chunk;
    return;
  }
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
  if (kind && !node->is_special) *msl_number_slot(L, &record->passing[KINDS], kind) = number;
}

static bool is_foreign(lua_State *L) {
  if (lua_isnil(L, FOREIGN)) return false;
  lua_pushvalue(L, -1);
  bool is_named = msl_rawget(L, FOREIGN) == LUA_TTABLE;
  lua_pop(L, 1);
  return is_named;
}

// Pops an object, and returns its node.
static uint32_t meet(walker *walk) {
  lua_State *L = walk->L;
  msl_record *record = walk->record;
  int type = lua_type(L, -1);
  const void *address = lua_topointer(L, -1);
  uint32_t unlisted = 0;
  uint32_t *slot =
      type == LUA_TLIGHTUSERDATA ? &unlisted : msl_number_slot(L, &record->numbers, address);
  if (*slot) {
    lua_pop(L, 1);
    return *slot;
  }
  uint32_t number = *slot = msl_node_count(record) + 1;
  msl_record_node *node = msl_record_extend(L, &record->nodes, sizeof *node);
  *node = (msl_record_node){.address = address, .kind = MSL_NODE_LEFT};
  uint32_t mark = number == 1 ? IS_SPECIAL : msl_number_at(&record->passing[MARKS], address);
  if (mark != IS_AVOIDED && type != LUA_TLIGHTUSERDATA && (number == 1 || !is_foreign(L))) {
    classify(walk, number, type, mark == IS_SPECIAL);
  }
  msl_rawseti(L, VALUES, number);
  return number;
}

static uint8_t to_cell(walker *walk, int index, msl_payload *payload) {
  lua_State *L = walk->L;
  int type = lua_type(L, index);
  if (type == LUA_TBOOLEAN) return lua_toboolean(L, index) ? MSL_TAG_TRUE : MSL_TAG_FALSE;
  if (type == LUA_TSTRING) {
    payload->number = string_at(walk, index);
    return MSL_TAG_STRING;
  }
  if (type == LUA_TNUMBER && msl_isinteger(L, index)) {
    payload->integer = (int64_t)lua_tointeger(L, index);
    return MSL_TAG_INTEGER;
  }
  if (type == LUA_TNUMBER) {
    double real = payload->real = (double)lua_tonumber(L, index);
    bool is_whole = !MSL_HAS_INTEGERS && real > -0x1p53 && real < 0x1p53 &&
                    real == (double)(int64_t)real && (real != 0 || payload->number == 0);
    if (is_whole) payload->integer = (int64_t)real;
    return is_whole ? MSL_TAG_INTEGER : MSL_TAG_REAL;
  }
  lua_pushvalue(L, index);
  msl_rawseti(L, PENDING, payload->integer = ++walk->pending);
  return PENDING_TAG;
}

// Notes the key and the value on top of the stack, and pops the value.
static msl_link *add_link(walker *walk) {
  msl_link *link = msl_record_extend(walk->L, &walk->record->links, sizeof *link);
  link->key_tag = to_cell(walk, -2, &link->key);
  link->value_tag = to_cell(walk, -1, &link->value);
  lua_pop(walk->L, 1);
  if (link->key_tag == PENDING_TAG) {
    lua_pushvalue(walk->L, -1);
    link->key.number = meet(walk);
    link->key_tag = MSL_TAG_NODE;
  }
  return link;
}

// Notes the value on top of the stack, and pops it.
static msl_link *add_named(walker *walk, const char *name) {
  lua_pushstring(walk->L, name);
  lua_insert(walk->L, -2);
  msl_link *link = add_link(walk);
  lua_pop(walk->L, 1);
  return link;
}

static uint32_t variable_at(walker *walk, int number) {
#if MSL_SHARES_UPVALUES
  msl_numbering *variables = &walk->record->passing[VARIABLES];
  uint32_t *slot = msl_number_slot(walk->L, variables, lua_upvalueid(walk->L, HOLDER, number));
  if (!*slot) *slot = (uint32_t)variables->count;
  return *slot;
#else
  (void)number;
  return (uint32_t)MS_COUNT(msl_link, walk->record->links);
#endif
}

// With `shown`, only the upvalues that the table there has.
static void add_upvalues(walker *walk, int shown) {
  lua_State *L = walk->L;
  int top = lua_gettop(L);
  const char *name = NULL;
  for (int number = 1; (name = lua_getupvalue(L, HOLDER, number)) != NULL; number++) {
    bool is_hidden = shown && msl_getfield(L, shown, name) == LUA_TNIL;
    lua_settop(L, top + 1);
    if (!msl_is_scanned_upvalue(name)) {
      if (strcmp(name, "_ENV") == 0 && !lua_rawequal(L, -1, GLOBALS)) add_named(walk, name);
    } else if (!is_hidden && !lua_isnil(L, -1)) {
      msl_link *link = add_named(walk, name);
      link->variable = variable_at(walk, number);
    }
    lua_settop(L, top);
  }
#if LUA_VERSION_NUM == 501
  lua_getfenv(L, HOLDER);
  if (!lua_rawequal(L, -1, GLOBALS)) add_named(walk, "_ENV");
  lua_settop(L, top);
#endif
}

// A merge sort, since qsort can pass no record to its comparison. `spare` has room for half.
static void sort_links(const msl_record *record, msl_link *links, size_t count, msl_link *spare) {
  if (count < 2) return;
  size_t half = count / 2;
  sort_links(record, links, half, spare);
  sort_links(record, links + half, count - half, spare);
  if (msl_compare_keys(record, &links[half - 1], record, &links[half]) <= 0) return;
  memcpy(spare, links, half * sizeof *links);
  for (size_t left = 0, right = half, to = 0; left < half; to++) {
    bool is_right =
        right < count && msl_compare_keys(record, &links[right], record, &spare[left]) < 0;
    links[to] = is_right ? links[right++] : spare[left++];
  }
}

static void add_links(walker *walk, uint32_t number) {
  lua_State *L = walk->L;
  msl_record_node node = *msl_node_of(walk->record, number);
  int shown = node.is_special ? msl_rawgeti(L, SHOWN, number) : LUA_TNIL;
  int members = shown == LUA_TTABLE ? HOLDER + 1 : HOLDER;
  if (node.kind == MSL_NODE_FUNCTION) {
    if (shown != LUA_TBOOLEAN) add_upvalues(walk, shown == LUA_TTABLE ? members : 0);
    return;
  }
  for (lua_pushnil(L); shown != LUA_TBOOLEAN && lua_next(L, members);) add_link(walk);
  if (lua_getmetatable(L, HOLDER)) {
    lua_pushboolean(L, false);
    lua_insert(L, -2);
    add_link(walk)->key_tag = MSL_TAG_METATABLE;
  }
}

// Objects get their nodes in the order of their keys, so that equal programs give equal records.
static void enter(walker *walk, uint32_t number) {
  lua_State *L = walk->L;
  msl_record *record = walk->record;
  uint32_t first = (uint32_t)MS_COUNT(msl_link, record->links);
  (void)msl_rawgeti(L, VALUES, number); // HOLDER
  walk->pending = 0;
  add_links(walk, number);
  lua_settop(L, HOLDER - 1);
  uint32_t count = (uint32_t)MS_COUNT(msl_link, record->links) - first;
  msl_record_node *node = msl_node_of(record, number);
  node->first = first;
  node->count = count;
  node->state = state_of(L, record, number, VALUES);
  bool is_suspect = node->is_special;
  if (count > 1) {
    if (record->scratch.size < count * sizeof(msl_link)) {
      msl_record_extend(L, &record->scratch, count * sizeof(msl_link));
    }
    sort_links(record, msl_link_at(record, first), count, MS_ARRAY(msl_link, record->scratch));
  }
  for (uint32_t at = first; at < first + count; at++) {
    msl_link *link = msl_link_at(record, at);
    if (link->value_tag != PENDING_TAG) continue;
    (void)msl_rawgeti(L, PENDING, link->value.integer);
    link->value.number = meet(walk);
    link->value_tag = MSL_TAG_NODE;
    const msl_record_node *member = msl_node_of(record, link->value.number);
    is_suspect = is_suspect || member->is_special || member->kind == MSL_NODE_LEFT;
  }
  if (is_suspect) {
    lua_pushinteger(L, (lua_Integer)number);
    msl_rawseti(L, SUSPECTS, ++walk->suspects);
  }
}

int msl_walk(lua_State *L) {
  luaL_checktype(L, SPECIAL, LUA_TTABLE);
  luaL_checktype(L, AVOIDED, LUA_TTABLE);
  lua_settop(L, FOREIGN);
  luaL_checkstack(L, HOLDER + LUA_MINSTACK, NULL);
  bool is_direct = msl_probe_tables(L);
  walker walk = {L, msl_push_record(L), 0, 0};
  walk.record->is_direct = is_direct;
  for (int table = SUSPECTS; table <= PENDING; table++) lua_newtable(L);
  msl_pushglobals(L);
  mark_keys(&walk, SPECIAL, IS_SPECIAL);
  mark_keys(&walk, AVOIDED, IS_AVOIDED);
  lua_pushvalue(L, ROOT);
  for (uint32_t number = meet(&walk); number <= msl_node_count(walk.record); number++) {
    uint8_t kind = msl_node_of(walk.record, number)->kind;
    if (kind == MSL_NODE_TABLE || kind == MSL_NODE_FUNCTION) enter(&walk, number);
  }
  msl_find_paths(L, walk.record);
  lua_settop(L, SUSPECTS);
  lua_remove(L, STRINGS);
  return 3;
}

// ---- Methods

static int push_values(lua_State *L) {
  msl_getuservalue(L, 1);
  (void)msl_rawgeti(L, -1, MSL_RECORD_VALUES);
  return lua_gettop(L);
}

static msl_record *check_live(lua_State *L) {
  msl_record *record = msl_check_record(L, 1);
  luaL_argcheck(L, record->numbers.count > 0, 1, "expected a live record");
  return record;
}

// record:name(names, entry, unnamed, all) -> how many it names, and the values that are new
//
// Gives `entry` to each value that has none in `names`, or one that `yields`. It leaves out the
// nodes in `unnamed` and, unless `all`, those that no name can spell.
static int name(lua_State *L) {
  enum { NAMES = 2, ENTRY, UNNAMED, ALL };
  const msl_record *record = check_live(L);
  luaL_checktype(L, NAMES, LUA_TTABLE);
  luaL_checktype(L, UNNAMED, LUA_TTABLE);
  lua_settop(L, ALL);
  int values = push_values(L);
  lua_createtable(L, (int)msl_node_count(record), 0);
  int added = values + 1;
  int64_t named = 0;
  int64_t fresh = 0;
  for (uint32_t number = 1; number <= msl_node_count(record); number++, lua_settop(L, added)) {
    const msl_record_node *node = msl_node_of(record, number);
    if (node->kind == MSL_NODE_LEFT || (node->grade == MSL_UNSPELT && !lua_toboolean(L, ALL)) ||
        msl_rawgeti(L, UNNAMED, number) != LUA_TNIL)
      continue;
    named++;
    lua_pop(L, 1);
    (void)msl_rawgeti(L, values, number);
    lua_pushvalue(L, -1);
    if (msl_rawget(L, NAMES) == LUA_TTABLE && msl_getfield(L, -1, "yields") == LUA_TNIL) continue;
    lua_settop(L, added + 1);
    lua_pushvalue(L, -1);
    lua_pushvalue(L, ENTRY);
    lua_rawset(L, NAMES);
    msl_rawseti(L, added, ++fresh);
  }
  msl_pushint64(L, named);
  lua_insert(L, -2);
  return 2;
}

// record:watch(node) makes `changes` list it always, since Lua has to look at it.
static int watch(lua_State *L) {
  msl_record *record = check_live(L);
  msl_node_of(record, msl_check_node(L, record, 2))->is_watched = true;
  return 0;
}

// record:set_look(node, text) gives an object, which has no members, something to be known by.
static int set_look(lua_State *L) {
  msl_record *record = check_live(L);
  size_t size = 0;
  const char *text = luaL_checklstring(L, 3, &size);
  msl_node_of(record, msl_check_node(L, record, 2))->code = msl_short(msl_mix_bytes(0, text, size));
  return 0;
}

static void list_if_changed(lua_State *L, const msl_record *record, uint32_t number, int values,
                            int64_t *count) {
  const msl_record_node *node = msl_node_of(record, number);
  if (node->is_watched || state_of(L, record, number, values) != node->state) {
    lua_pushinteger(L, (lua_Integer)number);
    msl_rawseti(L, -2, ++*count);
  }
}

// record:changes() -> the nodes that may have changed
static int changes(lua_State *L) {
  enum { TABLE_AHEAD = 16, SLOTS_AHEAD = 8 };
  const msl_record *record = check_live(L);
  int values = push_values(L);
  lua_newtable(L);
  int64_t count = 0;
  for (uint32_t number = 1, last = msl_node_count(record); number <= last; number++) {
    if (record->is_direct && number + TABLE_AHEAD <= last) {
      ms_prefetch((uintptr_t)msl_node_of(record, number + TABLE_AHEAD)->address, MS_CACHE_LINE);
      const msl_record_node *soon = msl_node_of(record, number + SLOTS_AHEAD);
      if (soon->kind == MSL_NODE_TABLE) msl_prefetch_slots(soon->address);
    }
    list_if_changed(L, record, number, values, &count);
  }
  return 1;
}

// The node that is the link's key, for an even `cell`, or else its value; 0 for a scalar.
static uint32_t held_in(const msl_link *link, uint32_t cell) {
  if ((cell % 2 ? link->value_tag : link->key_tag) != MSL_TAG_NODE) return 0;
  return (uint32_t)(cell % 2 ? link->value.number : link->key.number);
}

// record:changes_within(node, visit) -> the same among that node and the data under it, less those
// that an earlier call with the same `visit` came by. It follows no function or metatable.
static int changes_within(lua_State *L) {
  msl_record *record = check_live(L);
  uint32_t number = msl_check_node(L, record, 2);
  uint32_t visit = (uint32_t)luaL_checkinteger(L, 3);
  int values = push_values(L);
  lua_newtable(L);
  int64_t count = 0;
  ms_buffer *stack = &record->scratch;
  stack->size = 0;
  *(uint32_t *)msl_record_extend(L, stack, sizeof number) = number;
  while (stack->size > 0) {
    stack->size -= sizeof number;
    number = MS_ARRAY(uint32_t, *stack)[MS_COUNT(uint32_t, *stack)];
    msl_record_node *node = msl_node_of(record, number);
    if (node->visit == visit) continue;
    node->visit = visit;
    list_if_changed(L, record, number, values, &count);
    for (uint32_t cell = 2 * node->count; cell-- > 0;) {
      const msl_link *link = msl_link_at(record, node->first + cell / 2);
      uint32_t held = held_in(link, cell);
      if (!held || link->key_tag == MSL_TAG_METATABLE) continue;
      if (msl_node_of(record, held)->kind == MSL_NODE_FUNCTION) continue;
      *(uint32_t *)msl_record_extend(L, stack, sizeof held) = held;
    }
  }
  return 1;
}

// record:behind(nodes) -> the set of those nodes, and of all that the root leads to only through
// one
static int behind(lua_State *L) {
  msl_record *record = check_live(L);
  luaL_checktype(L, 2, LUA_TTABLE);
  size_t count = msl_node_count(record);
  record->scratch.size = 0;
  uint32_t *queue = msl_record_extend(L, &record->scratch, (2 * count + 1) * sizeof *queue);
  uint32_t *is_reached = queue + count; // by number
  size_t queued = 0;
  queue[queued++] = is_reached[1] = 1;
  for (size_t next = 0; next < queued; next++) {
    const msl_record_node *node = msl_node_of(record, queue[next]);
    for (uint32_t cell = 0; cell < 2 * node->count; cell++) {
      uint32_t held = held_in(msl_link_at(record, node->first + cell / 2), cell);
      if (!held || is_reached[held]) continue;
      is_reached[held] = msl_rawgeti(L, 2, (int64_t)held) == LUA_TNIL;
      lua_pop(L, 1);
      if (is_reached[held]) queue[queued++] = held;
    }
  }
  lua_newtable(L);
  for (uint32_t number = 1; number <= count; number++) {
    if (is_reached[number]) continue;
    lua_pushboolean(L, true);
    msl_rawseti(L, -2, number);
  }
  return 1;
}

const luaL_Reg msl_walk_methods[] = {
    {"behind", behind},     {"name", name},       {"watch", watch},
    {"set_look", set_look}, {"changes", changes}, {"changes_within", changes_within},
    {NULL, NULL},
};
