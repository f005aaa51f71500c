#include "bind/lib/changes.h"

#include <string.h>

// A sum, since a table that grows and shrinks again lists its members in another order.
MS_INLINE uint64_t sum_members(lua_State *L, const void *table, bool direct) {
  msl_cursor cursor = msl_open_cursor(L, table, direct ? 0 : lua_gettop(L), direct);
  uint64_t sum = 0;
  msl_item key = {0};
  msl_item value = {0};
  while (msl_next(&cursor, &key, &value, direct)) {
    sum += msl_mix(msl_bits_of(L, &key, -2, direct), msl_bits_of(L, &value, -1, direct));
  }
  return sum;
}

uint64_t msl_state_of(lua_State *L, const msl_record *record, uint32_t number, int values) {
  uint8_t kind = msl_node_of(record, number)->kind;
  if (kind == MSL_NODE_TABLE && record->is_direct) {
    const void *table = msl_address_of(record, number);
    return sum_members(L, table, true) + (uintptr_t)msl_direct_metatable(table);
  }
  if (kind != MSL_NODE_TABLE && kind != MSL_NODE_FUNCTION) return 0;
  uint64_t state = 0;
  (void)msl_rawgeti(L, values, number);
  if (kind == MSL_NODE_TABLE) {
    state = sum_members(L, NULL, false);
    if (lua_getmetatable(L, -1)) {
      state += (uintptr_t)lua_topointer(L, -1);
      lua_pop(L, 1);
    }
  }
  for (int at = 1; kind == MSL_NODE_FUNCTION && lua_getupvalue(L, -1, at); at++) {
    state = msl_add_upvalue_state(L, state);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  return state;
}

static int push_values(lua_State *L) {
  msl_getuservalue(L, 1);
  (void)msl_rawgeti(L, -1, MSL_RECORD_VALUES);
  return lua_gettop(L);
}

static msl_record *check_live(lua_State *L) {
  msl_record *record = msl_check_record(L, 1);
  luaL_argcheck(L, record->numbers.bits > 0, 1, "expected a live record");
  return record;
}

// record:name(unnamed, all) -> how many nodes have names from now on
//
// That is all that it entered but for those in `unnamed` and, unless `all`, those that no name can
// spell.
static int name(lua_State *L) {
  msl_record *record = check_live(L);
  luaL_checktype(L, 2, LUA_TTABLE);
  bool takes_all = lua_toboolean(L, 3);
  int64_t count = 0;
  for (uint32_t number = 1; number <= msl_node_count(record); number++) {
    msl_record_node *node = msl_node_of(record, number);
    node->is_named = node->kind != MSL_NODE_LEFT && (takes_all || node->grade != MSL_UNSPELT);
    count += node->is_named;
  }
  for (lua_pushnil(L); lua_next(L, 2); lua_pop(L, 1)) {
    msl_record_node *node = msl_node_of(record, msl_check_node(L, record, -2));
    count -= node->is_named;
    node->is_named = false;
  }
  msl_pushint64(L, count);
  return 1;
}

static int find_entry(lua_State *L) {
  const msl_record *record = *(msl_record **)lua_touserdata(L, lua_upvalueindex(1));
  uint32_t number = msl_number_at(&record->numbers, (uintptr_t)lua_topointer(L, 2));
  lua_pushvalue(L, lua_upvalueindex(2));
  return number && msl_node_of(record, number)->is_named && lua_type(L, 2) != LUA_TLIGHTUSERDATA;
}

// record:finder(entry) -> an `__index` that gives the entry for each value that has a name
static int finder(lua_State *L) {
  check_live(L);
  lua_settop(L, 2);
  lua_pushcclosure(L, find_entry, 2);
  return 1;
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
  if (node->is_watched || msl_state_of(L, record, number, values) != node->state) {
    lua_pushinteger(L, (lua_Integer)number);
    msl_rawseti(L, -2, ++*count);
  }
}

// record:changes() -> the nodes that may have changed
static int changes(lua_State *L) {
  const msl_record *record = check_live(L);
  int values = push_values(L);
  lua_newtable(L);
  int64_t count = 0;
  for (uint32_t number = 1, last = msl_node_count(record); number <= last; number++) {
    msl_look_ahead(record, number);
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
  ms_buffer *stack = record->scratch;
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

// Whether the value on top of the stack is the link's. An object that Lua has to look at is not.
static bool is_recorded(lua_State *L, const msl_record *record, const msl_link *link) {
  if (link->value_tag == MSL_TAG_NODE) {
    const msl_record_node *node = msl_node_of(record, link->value.number);
    return node->is_named && !node->is_watched &&
           lua_topointer(L, -1) == msl_address_of(record, link->value.number);
  }
  msl_lone_key now;
  msl_read_lone_key(L, -1, &now);
  msl_link was = {.key = link->value, .key_tag = link->value_tag};
  bool is_same_type = was.key_tag == now.link.key_tag || !MSL_HAS_INTEGERS;
  bool is_nan = now.link.key_tag == MSL_TAG_REAL && now.link.key.real != now.link.key.real;
  is_nan = is_nan || (was.key_tag == MSL_TAG_REAL && was.key.real != was.key.real);
  return is_same_type && !is_nan && msl_compare_keys(record, &was, &now.record, &now.link) == 0;
}

static bool is_scalar(int type) {
  return type == LUA_TNUMBER || type == LUA_TBOOLEAN || type == LUA_TSTRING;
}

// record:scalar_changes(node) -> { [name] = scalar } | nothing, if the table has any other change
//
// A name that starts with anything but a letter, or with "on_", may mean something to a load.
static int scalar_changes(lua_State *L) {
  const msl_record *record = check_live(L);
  uint32_t number = msl_check_node(L, record, 2);
  const msl_record_node *node = msl_node_of(record, number);
  if (node->kind != MSL_NODE_TABLE || node->is_special || !node->is_named) return 0;
  (void)msl_rawgeti(L, push_values(L), number);
  int table = lua_gettop(L);
  const msl_link *last = node->count ? msl_link_at(record, node->first + node->count - 1) : NULL;
  uint32_t count = lua_getmetatable(L, table) != 0;
  if (count != (last && last->key_tag == MSL_TAG_METATABLE)) return 0;
  if (count && !is_recorded(L, record, last)) return 0;
  lua_newtable(L);
  int changed = lua_gettop(L);
  bool has_any = false;
  for (lua_pushnil(L); lua_next(L, table); count++) {
    msl_lone_key key;
    msl_read_lone_key(L, -2, &key);
    const msl_link *link = msl_find_link(record, number, &key.record, &key.link);
    if (link && is_recorded(L, record, link)) {
      lua_pop(L, 1);
      continue;
    }
    const char *name = key.link.key_tag == MSL_TAG_STRING ? key.text.bytes : "";
    bool is_plain =
        (name[0] | 0x20) >= 'a' && (name[0] | 0x20) <= 'z' && strncmp(name, "on_", 3) != 0;
    if (!link || link->value_tag == MSL_TAG_NODE || !is_plain || !is_scalar(lua_type(L, -1)))
      return 0;
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
    lua_rawset(L, changed);
    has_any = true;
  }
  return has_any && count == node->count;
}

// record:behind(nodes) -> the set of those nodes, and of all that the root leads to only through
// one
static int behind(lua_State *L) {
  msl_record *record = check_live(L);
  luaL_checktype(L, 2, LUA_TTABLE);
  size_t count = msl_node_count(record);
  record->scratch->size = 0;
  uint32_t *queue = msl_record_extend(L, record->scratch, (2 * count + 1) * sizeof *queue);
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

// record:holders_of(nodes) -> the nodes that have one of that set as a key or a member
static int holders_of(lua_State *L) {
  const msl_record *record = check_live(L);
  luaL_checktype(L, 2, LUA_TTABLE);
  lua_newtable(L);
  int64_t count = 0;
  for (uint32_t number = 1; number <= msl_node_count(record); number++) {
    const msl_record_node *node = msl_node_of(record, number);
    bool holds = false;
    for (uint32_t cell = 0; cell < 2 * node->count && !holds; cell++) {
      uint32_t held = held_in(msl_link_at(record, node->first + cell / 2), cell);
      if (!held) continue;
      holds = msl_rawgeti(L, 2, (int64_t)held) != LUA_TNIL;
      lua_pop(L, 1);
    }
    if (!holds) continue;
    lua_pushinteger(L, (lua_Integer)number);
    msl_rawseti(L, -2, ++count);
  }
  return 1;
}

const luaL_Reg msl_changes_methods[] = {
    {"holders_of", holders_of},
    {"behind", behind},
    {"name", name},
    {"scalar_changes", scalar_changes},
    {"finder", finder},
    {"watch", watch},
    {"set_look", set_look},
    {"changes", changes},
    {"changes_within", changes_within},
    {NULL, NULL},
};
