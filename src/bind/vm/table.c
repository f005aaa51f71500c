// The probe. It tests each thing that the direct reader assumes against Lua's API, and compares
// known values before it follows any pointer. A VM that fails one test is read through the API.
#include "bind/vm/table.h"

#if MSL_HAS_DIRECT

// A table to try: the room that it is made with, and how much of that room is used.
typedef struct {
  int slots, items;
  int nodes, names;
} shape;

// Lua 5.4 has a bit that says whether an array's size is exact or a hint. Only a size that is no
// power of two shows a bit that is wrongly taken as set, and only a hint shows the opposite.
static const shape SHAPES[] = {
    {0, 0, 1, 0}, {3, 3, 1, 0}, {7, 5, 4, 3}, {8, 5, 1, 0}, {16, 11, 16, 13},
};

static const char NAME[] = "probe";

static bool has_expected_headers(lua_State *L) {
  lua_newtable(L);
  const msl_vm_table *table = lua_topointer(L, -1);
  lua_pushstring(L, NAME); // so that pushing it again allocates nothing, and moves no stack
  const msl_vm_state *state = (const void *)L;
  const msl_vm_value *top = state->top;
  lua_pushstring(L, NAME);
  msl_item pushed;
  return (uintptr_t)state->top - (uintptr_t)top == sizeof *top &&
         msl_vm_looks_right(table, lua_tostring(L, -1), sizeof NAME - 1) &&
         msl_vm_slot_value(top, &pushed) && pushed.type == MSL_ITEM_STRING &&
         pushed.bytes == lua_tostring(L, -1);
}

static bool has_room_of(const msl_vm_table *table, shape expected) {
  int slots = expected.slots ? expected.slots + 1 - MSL_VM_FIRST_INDEX : 0;
  return msl_vm_array_size(table) == (uint32_t)slots &&
         msl_vm_node_count(table) == (uint32_t)expected.nodes;
}

// Pushes a value of every sort, and returns their number.
static int push_samples(lua_State *L) {
  int before = lua_gettop(L);
  lua_pushinteger(L, -7);
  lua_pushnumber(L, 0.5);
  lua_pushboolean(L, false);
  lua_pushboolean(L, true);
  lua_newtable(L);
  lua_pushstring(L, NAME);
  lua_pushliteral(L, "a string that is too long to be one of those that Lua interns");
  lua_pushlightuserdata(L, L);
  lua_pushthread(L);
  (void)lua_newuserdata(L, 1);
  msl_pushint64(L, INT64_C(1) << 40);
  return lua_gettop(L) - before;
}

static const char *push_name(lua_State *L, int number) {
  return lua_pushfstring(L, "%s%d", NAME, number);
}

// The samples lie just under the table.
static void fill(lua_State *L, int table, int samples, shape wanted) {
  for (int i = 1; i <= wanted.items; i++) {
    lua_pushvalue(L, table - 1 - i % samples);
    lua_rawseti(L, table, i);
  }
  for (int i = 1; i <= wanted.names; i++) {
    push_name(L, i);
    lua_pushvalue(L, table - 1 - i % samples);
    lua_rawset(L, table);
  }
  if (wanted.names) { // a key that is an object, and a name that stays in its chain with no value
    lua_pushthread(L);
    lua_pushinteger(L, 1);
    lua_rawset(L, table);
    push_name(L, 1);
    lua_pushnil(L);
    lua_rawset(L, table);
  }
  (void)msl_rawlen(L, table); // which may leave a hint where the array's size was
}

static double number_of(const msl_item *item) {
  return item->type == MSL_ITEM_INTEGER ? (double)item->integer : item->real;
}

// Whether the item is the value at `index`.
static bool matches(lua_State *L, const msl_item *item, int index) {
  msl_item known = msl_item_at(L, index, lua_type(L, index));
  if (lua_type(L, index) == LUA_TNUMBER) {
    bool number = item->type == MSL_ITEM_INTEGER || item->type == MSL_ITEM_REAL;
    return number && number_of(item) == number_of(&known);
  }
  if (item->type != known.type) return false;
  if (item->type == MSL_ITEM_STRING) return item->bytes == known.bytes && item->size == known.size;
  if (item->type == MSL_ITEM_TABLE && item->table != known.table) return false;
  if (item->type < MSL_ITEM_TABLE) return true;
  msl_push_direct(L, item);
  bool same = lua_rawequal(L, -1, index - 1);
  lua_pop(L, 1);
  return same;
}

static bool traverses_alike(lua_State *L, int table) {
  msl_cursor cursor = msl_open_cursor(L, lua_topointer(L, table), table, true);
  msl_item key = {0};
  msl_item value = {0};
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
    if (!msl_next(&cursor, &key, &value, true) || !matches(L, &key, -2) || !matches(L, &value, -1))
      return false;
  }
  return !msl_next(&cursor, &key, &value, true);
}

// Pops what the API found, and says whether the direct reader found the same.
static bool agrees(lua_State *L, bool found, const msl_item *value) {
  bool same = found ? matches(L, value, -1) : lua_isnil(L, -1);
  lua_pop(L, 1);
  return same;
}

// Each loop also asks for keys that the table lacks.
static bool finds_alike(lua_State *L, int table, shape made) {
  const void *own = lua_topointer(L, table);
  msl_item value = {0};
  for (int i = 0; i <= made.slots + 1; i++) {
    lua_rawgeti(L, table, i);
    if (!agrees(L, msl_direct_item(own, i, &value), &value)) return false;
  }
  for (int i = 0; i <= made.names; i++) {
    bool found = msl_direct_member(own, push_name(L, i), &value);
    lua_rawget(L, table);
    if (!agrees(L, found, &value)) return false;
  }
  return true;
}

static bool sets_last_slot(lua_State *L, int table, int last) {
  msl_cursor slots = msl_open_cursor(L, lua_topointer(L, table), table, true);
  if (!msl_direct_set_integer(&slots, last, -last)) return false;
  return msl_rawgeti(L, table, last) == LUA_TNUMBER && lua_tonumber(L, -1) == -last &&
         (!MSL_HAS_INTEGERS || msl_isinteger(L, -1));
}

static bool sees_metatable(lua_State *L, int table) {
  const void *own = lua_topointer(L, table);
  bool had_none = !msl_direct_metatable(own);
  lua_pushvalue(L, table);
  lua_setmetatable(L, table);
  return had_none && msl_direct_metatable(own) == own;
}

static bool reads_shape(lua_State *L, int samples, shape wanted) {
  lua_createtable(L, wanted.slots, wanted.names);
  int table = lua_gettop(L);
  const msl_vm_table *own = lua_topointer(L, table);
  bool right = has_room_of(own, wanted) && sees_metatable(L, table);
  if (right) fill(L, table, samples, wanted);
  right = right && has_room_of(own, wanted) && traverses_alike(L, table) &&
          finds_alike(L, table, wanted) &&
          (!wanted.slots || sets_last_slot(L, table, wanted.slots));
  lua_settop(L, table - 1);
  return right;
}

bool msl_probe_tables(lua_State *L) {
  int top = lua_gettop(L);
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  bool right = has_expected_headers(L);
  int samples = push_samples(L);
  for (size_t i = 0; right && i < sizeof SHAPES / sizeof *SHAPES; i++) {
    right = reads_shape(L, samples, SHAPES[i]);
  }
  lua_settop(L, top);
  return right;
}

#else

bool msl_probe_tables(lua_State *L) {
  (void)L;
  return false;
}

#endif
