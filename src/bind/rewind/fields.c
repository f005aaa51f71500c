// The fields of objects that run no code when they are read or set, as a snapshot logs them.
//
// lua/moonstow/snapshot/fields.lua owns the log, a list. For each object it has the object, its
// layout, its metatable and then its fields' values. The log itself stands for nil.
#include "bind/rewind/fields.h"

#include "bind/plan/job.h"

// The items of a layout. Each field's name and kind follow them.
// That of a vector which is a table is just `true`: the copies take those faster than the log.
enum { FIELD_COUNT = 1, FORBIDDEN_KEYS, FIRST_FIELD };
// The items of a logger.
enum {
  ITS_LOG = 1,
  ITS_LOGGED,
  ITS_LAYOUTS,
  ITS_KNOWN,
  ITS_ANCHORS,
  ITS_SUBJECTS,
  ITS_OTHERS,
  ITS_VECTORS,
  ITS_JUDGE
};
// Its items are spread on the stack in their order, after the call's three arguments.
enum {
  LOGGER = 1,
  LOG = 3 + ITS_LOG,
  LOGGED,
  LAYOUTS,
  KNOWN,
  ANCHORS,
  SUBJECTS,
  OTHERS,
  VECTORS,
  JUDGE
};
enum { HEAD = 3, MAX_DEPTH = 8, SLOTS_OF_A_LEVEL = 12 };

typedef struct {
  lua_State *L;
  int64_t size, others, vectors; // of those three lists
} logging;

static void open_logger(logging *task, lua_State *L) {
  lua_settop(L, 3);
  luaL_checkstack(L, JUDGE + SLOTS_OF_A_LEVEL * (MAX_DEPTH + 2), NULL);
  for (int item = ITS_LOG; item <= ITS_JUDGE; item++) (void)msl_rawgeti(L, LOGGER, item);
  *task = (logging){L, (int64_t)msl_rawlen(L, LOG), (int64_t)msl_rawlen(L, OTHERS),
                    (int64_t)msl_rawlen(L, VECTORS)};
}

static int count_fields(lua_State *L, int layout) {
  (void)msl_rawgeti(L, layout, FIELD_COUNT);
  int count = (int)lua_tointeger(L, -1);
  lua_pop(L, 1);
  return count;
}

// Pushes the member whose name is on top of the stack, in its place.
static int get_member(lua_State *L, int object, bool is_table) {
  if (is_table) return msl_rawget(L, object);
  lua_gettable(L, object);
  return lua_type(L, -1);
}

static bool is_in(lua_State *L, int set, int key) {
  lua_pushvalue(L, key);
  bool found = msl_rawget(L, set) != LUA_TNIL;
  lua_pop(L, 1);
  return found;
}

static bool has_forbidden_key(lua_State *L, int object, int layout) {
  bool found = false;
  if (lua_istable(L, object) && msl_rawgeti(L, layout, FORBIDDEN_KEYS) == LUA_TTABLE) {
    for (int i = 1; !found && msl_rawgeti(L, layout + 1, i) != LUA_TNIL; i++)
      found = msl_rawget(L, object) != LUA_TNIL;
  }
  lua_settop(L, layout);
  return found;
}

// Pushes the layout of an object in a place of this kind, or false. The judge fills `layouts`.
static void push_layout(lua_State *L, int object, int kind) {
  int top = lua_gettop(L);
  lua_pushvalue(L, kind);
  bool is_known = msl_rawget(L, LAYOUTS) == LUA_TTABLE;
  if (is_known) {
    if (!lua_getmetatable(L, object)) lua_pushboolean(L, lua_istable(L, object));
    is_known = msl_rawget(L, top + 1) != LUA_TNIL;
  }
  if (!is_known) {
    lua_pushvalue(L, JUDGE);
    lua_pushvalue(L, object);
    lua_pushvalue(L, kind);
    lua_call(L, 2, 1);
  }
  lua_replace(L, top + 1);
  lua_settop(L, top + 1);
}

static bool log_object(logging *task, int object, int kind, int depth);

// For the value on top of the stack, which a field of this layout holds.
static void follow(logging *task, int layout, int field, int depth) {
  lua_State *L = task->L;
  int value = lua_gettop(L);
  (void)msl_rawgeti(L, layout, FIRST_FIELD + 2 * field + 1);
  if (depth == MAX_DEPTH || is_in(L, KNOWN, value) ||
      !log_object(task, value, value + 1, depth + 1)) {
    lua_pushvalue(L, value);
    msl_rawseti(L, OTHERS, ++task->others);
    lua_pushvalue(L, value + 1);
    msl_rawseti(L, OTHERS, ++task->others);
  }
  lua_settop(L, value);
}

// The whole row is written before any other, so that the log has no holes.
static void add_row(logging *task, int object, int layout, int depth) {
  lua_State *L = task->L;
  int count = count_fields(L, layout);
  int64_t values = task->size + HEAD + 1;
  bool is_table = lua_istable(L, object);
  bool holds_objects = false;
  lua_pushvalue(L, object);
  lua_pushvalue(L, layout);
  lua_rawset(L, LOGGED);
  lua_pushvalue(L, object);
  msl_rawseti(L, LOG, ++task->size);
  lua_pushvalue(L, layout);
  msl_rawseti(L, LOG, ++task->size);
  if (!lua_getmetatable(L, object)) lua_pushvalue(L, LOG);
  msl_rawseti(L, LOG, ++task->size);
  for (int field = 0; field < count; field++) {
    (void)msl_rawgeti(L, layout, FIRST_FIELD + 2 * field);
    int type = get_member(L, object, is_table);
    holds_objects |= type > LUA_TSTRING || type == LUA_TLIGHTUSERDATA;
    if (type == LUA_TNIL) {
      lua_pop(L, 1);
      lua_pushvalue(L, LOG);
    }
    msl_rawseti(L, LOG, ++task->size);
  }
  for (int field = 0; holds_objects && depth >= 0 && field < count; field++) {
    int type = msl_rawgeti(L, LOG, values + field);
    if ((type > LUA_TSTRING || type == LUA_TLIGHTUSERDATA) && !lua_rawequal(L, -1, LOG))
      follow(task, layout, field, depth);
    lua_pop(L, 1);
  }
}

// False if the object is not for the log, or is in it as another type.
static bool log_object(logging *task, int object, int kind, int depth) {
  lua_State *L = task->L;
  int layout = lua_gettop(L) + 1;
  push_layout(L, object, kind);
  bool is_vector = lua_isboolean(L, layout) && lua_toboolean(L, layout);
  bool is_logged = is_vector || (lua_istable(L, layout) && !has_forbidden_key(L, object, layout));
  lua_pushvalue(L, object);
  if (is_vector)
    msl_rawseti(L, VECTORS, ++task->vectors);
  else if (is_logged && msl_rawget(L, LOGGED) == LUA_TNIL)
    add_row(task, object, layout, depth);
  else
    is_logged = is_logged && lua_rawequal(L, -1, layout);
  lua_settop(L, layout - 1);
  return is_logged;
}

// native.log_fields(logger, object, kind) -> whether the object is in the log now
static int log_fields(lua_State *L) {
  logging task;
  open_logger(&task, L);
  lua_pushboolean(L, !is_in(L, ANCHORS, 2) && log_object(&task, 2, 3, 0));
  return 1;
}

// native.log_components(logger, components, kinds by slot) -> whether that has left nothing to do
static int log_components(lua_State *L) {
  enum { COMPONENTS = 2, KINDS, SLOT = JUDGE + 1, COMPONENT, KIND };
  logging task;
  open_logger(&task, L);
  bool is_logged = true;
  for (lua_pushnil(L); is_logged && lua_next(L, COMPONENTS); lua_settop(L, SLOT)) {
    lua_pushvalue(L, COMPONENT);
    lua_pushboolean(L, true);
    lua_rawset(L, SUBJECTS);
    lua_pushvalue(L, SLOT);
    is_logged = msl_rawget(L, KINDS) != LUA_TNIL && !is_in(L, ANCHORS, COMPONENT) &&
                log_object(&task, COMPONENT, KIND, 0);
  }
  lua_pushboolean(L, is_logged && task.others == 0);
  return 1;
}

// native.new_log(size) -> an empty log with room for so many items, and a set for its objects
static int new_log(lua_State *L) {
  enum { USUAL_ROW = 8 };
  int size = (int)luaL_checkinteger(L, 1);
  lua_createtable(L, size, 0);
  lua_createtable(L, 0, size / USUAL_ROW);
  return 2;
}

// native.log_again(logger, earlier_log, skipped) logs the objects of the earlier log that are in
// neither this one nor the set `skipped`, and not what they hold.
static int log_again(lua_State *L) {
  enum { EARLIER = 2, SKIPPED, OBJECT = JUDGE + 1, LAYOUT, FOLLOWS_NOTHING = -1 };
  logging task;
  open_logger(&task, L);
  for (int64_t row = 1; msl_rawgeti(L, EARLIER, row) != LUA_TNIL; lua_settop(L, JUDGE)) {
    (void)msl_rawgeti(L, EARLIER, row + 1);
    if (!is_in(L, LOGGED, OBJECT) && !is_in(L, SKIPPED, OBJECT))
      add_row(&task, OBJECT, LAYOUT, FOLLOWS_NOTHING);
    row += HEAD + count_fields(L, LAYOUT);
  }
  return 0;
}

enum { PAST = 1, REPLACEMENTS, OBJECT, LAYOUT, NAME, VALUE };

static int push_logged(lua_State *L, int64_t position) {
  int type = msl_rawgeti(L, PAST, position);
  if (type != LUA_TTABLE || !lua_rawequal(L, -1, PAST)) return type;
  lua_pop(L, 1);
  lua_pushnil(L);
  return LUA_TNIL;
}

static void put_field(lua_State *L, int field, int64_t position, bool is_table) {
  (void)msl_rawgeti(L, LAYOUT, FIRST_FIELD + 2 * field);
  int type = push_logged(L, position);
  if (type > LUA_TSTRING) {
    lua_pushvalue(L, VALUE);
    msl_rawget(L, REPLACEMENTS) == LUA_TNIL ? lua_pop(L, 1) : lua_replace(L, VALUE);
  }
  // Comparing would cost more than a raw write. But some Luas make room for a key that gets nil.
  if (!is_table || type == LUA_TNIL) {
    lua_pushvalue(L, NAME);
    (void)get_member(L, OBJECT, is_table);
    bool is_same = msl_identical(L, VALUE, VALUE + 1);
    lua_settop(L, is_same ? LAYOUT : VALUE);
    if (is_same) return;
  }
  is_table ? lua_rawset(L, OBJECT) : lua_settable(L, OBJECT);
}

// native.put_fields(log, replacements) puts back each object that has not been replaced.
static int put_fields(lua_State *L) {
  lua_settop(L, REPLACEMENTS);
  for (int64_t row = 1; msl_rawgeti(L, PAST, row) != LUA_TNIL; lua_settop(L, REPLACEMENTS)) {
    (void)msl_rawgeti(L, PAST, row + 1);
    int count = count_fields(L, LAYOUT);
    if (!is_in(L, REPLACEMENTS, OBJECT)) {
      bool is_table = lua_istable(L, OBJECT);
      for (int field = 0; field < count; field++) put_field(L, field, row + HEAD + field, is_table);
      (void)push_logged(L, row + 2);
      if (!lua_getmetatable(L, OBJECT)) lua_pushnil(L);
      bool differs = is_table && !lua_rawequal(L, -1, -2);
      lua_pop(L, 1);
      if (differs) lua_setmetatable(L, OBJECT);
    }
    row += HEAD + count;
  }
  return 0;
}

void msl_open_field_log(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"new_log", new_log},     {"log_fields", log_fields}, {"log_components", log_components},
      {"log_again", log_again}, {"put_fields", put_fields}, {NULL, NULL}};
  msl_setfuncs(L, functions);
}
