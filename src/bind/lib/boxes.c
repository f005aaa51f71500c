#include "bind/lib/boxes.h"

#include <string.h>

#include "bind/lib/functions.h"

#if MSL_SHARES_UPVALUES

static const char ENVIRONMENT[] = "_ENV";

// Replaces an upvalue's value, on top of the stack, with its owner or its box.
static void to_box(lua_State *L, const void *variable, int owners, int boxes) {
  int value = lua_gettop(L);
  if (msl_rawgetp(L, owners, variable) == LUA_TNIL && msl_rawgetp(L, boxes, variable) == LUA_TNIL) {
    lua_createtable(L, 1, 0);
    lua_pushvalue(L, value);
    msl_rawseti(L, -2, 1);
    lua_pushvalue(L, -1);
    msl_rawsetp(L, boxes, variable);
  }
  lua_replace(L, value);
  lua_settop(L, value);
}

// box_upvalues(fn, names, owners, boxes) -> { [name] = owner or box }
static int box_upvalues(lua_State *L) {
  enum { FUNCTION = 1, NAMES, OWNERS, BOXES, GLOBALS, MEMBERS };
  msl_check_lua_function(L, FUNCTION);
  for (int table = NAMES; table <= BOXES; table++) luaL_checktype(L, table, LUA_TTABLE);
  lua_settop(L, BOXES);
  msl_pushglobals(L);
  int count = (int)msl_rawlen(L, NAMES);
  lua_createtable(L, 0, count);
  for (int number = 1; number <= count; number++) {
    msl_rawgeti(L, NAMES, number);
    const char *name = lua_getupvalue(L, FUNCTION, number);
    if (name && (!lua_rawequal(L, -1, GLOBALS) || strcmp(name, ENVIRONMENT) != 0)) {
      to_box(L, lua_upvalueid(L, FUNCTION, number), OWNERS, BOXES);
      lua_rawset(L, MEMBERS);
    }
    lua_settop(L, MEMBERS);
  }
  return 1;
}

// Whether the value at `box` is a table with no metatable and no key but 1, and is a key of none of
// the tables in the list at `sets`.
static bool is_box_at(lua_State *L, int box, int sets) {
  int top = lua_gettop(L);
  bool fits = lua_istable(L, box) && !lua_getmetatable(L, box);
  for (lua_pushnil(L); fits && lua_next(L, box); lua_pop(L, 1)) {
    fits = lua_type(L, -2) == LUA_TNUMBER && lua_tonumber(L, -2) == 1;
  }
  for (int set = 1; fits && msl_rawgeti(L, sets, set) == LUA_TTABLE; set++) {
    lua_pushvalue(L, box);
    fits = msl_gettable(L, -2) == LUA_TNIL;
    lua_pop(L, 2);
  }
  lua_settop(L, top);
  return fits;
}

// is_box(value, sets) -> boolean
static int is_box(lua_State *L) {
  luaL_checktype(L, 2, LUA_TTABLE);
  lua_pushboolean(L, is_box_at(L, 1, 2));
  return 1;
}

// The stack of `bind_upvalues`: its arguments, then one member.
enum { CLOSURE = 1, SITE, STORED, HOLDERS, SETS, MAY_JOIN, NAME, MEMBER };

static bool fail(lua_State *L, const char *error) {
  lua_settop(L, NAME);
  lua_pushstring(L, error);
  return false;
}

// If it fails, it leaves a name and what is wrong with it on top of the stack.
static bool check_members(lua_State *L) {
  for (lua_pushnil(L); lua_next(L, STORED); lua_settop(L, NAME)) {
    size_t size = 0;
    const char *name = lua_type(L, NAME) == LUA_TSTRING ? lua_tolstring(L, NAME, &size) : NULL;
    if (!name || strlen(name) != size) return fail(L, "unknown");
    if (msl_find_upvalue(L, CLOSURE, name) == 0) {
      if (strcmp(name, ENVIRONMENT) != 0) return fail(L, "unknown");
    } else if (lua_isfunction(L, MEMBER)) {
      if (lua_iscfunction(L, MEMBER) || msl_find_upvalue(L, MEMBER, name) == 0) {
        return fail(L, "join");
      }
      lua_pushvalue(L, MAY_JOIN);
      lua_pushvalue(L, SITE);
      lua_pushvalue(L, MEMBER);
      lua_call(L, 2, 1);
      if (!lua_toboolean(L, -1)) return fail(L, "join");
    } else if (!is_box_at(L, MEMBER, SETS)) {
      return fail(L, "box");
    }
  }
  const char *name = NULL;
  for (int number = 1; (name = lua_getupvalue(L, CLOSURE, number)) != NULL; number++) {
    lua_pop(L, 1);
    lua_pushstring(L, name);
    lua_pushvalue(L, NAME);
    bool absent = msl_rawget(L, STORED) == LUA_TNIL;
    if (absent && strcmp(name, ENVIRONMENT) != 0) return fail(L, "missing");
    lua_settop(L, MAY_JOIN);
  }
  return true;
}

// The first closure to meet a box holds its variable, and later ones join that.
static void bind_member(lua_State *L, int number, const char *name) {
  enum { OWNER = MEMBER + 1 };
  lua_pushvalue(L, MEMBER);
  bool is_first = lua_istable(L, MEMBER) && msl_rawget(L, HOLDERS) != LUA_TFUNCTION;
  int shared = is_first ? 0 : msl_find_upvalue(L, OWNER, name);
  if (shared > 0) {
    lua_upvaluejoin(L, CLOSURE, number, OWNER, shared);
    return;
  }
  msl_rawgeti(L, MEMBER, 1);
  lua_setupvalue(L, CLOSURE, number);
  if (is_first) {
    lua_pushvalue(L, MEMBER);
    lua_pushvalue(L, CLOSURE);
    lua_rawset(L, HOLDERS);
  }
}

// bind_upvalues(fn, site, members, holders, sets, may_join) -> nothing | name, error
static int bind_upvalues(lua_State *L) {
  msl_check_lua_function(L, CLOSURE);
  for (int table = STORED; table <= SETS; table++) luaL_checktype(L, table, LUA_TTABLE);
  lua_settop(L, MAY_JOIN);
  if (!check_members(L)) return 2;
  for (lua_pushnil(L); lua_next(L, STORED); lua_settop(L, NAME)) {
    const char *name = lua_tostring(L, NAME);
    int number = msl_find_upvalue(L, CLOSURE, name);
    if (number > 0) bind_member(L, number, name);
  }
  return 0;
}

void msl_open_boxes(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"box_upvalues", box_upvalues},
      {"is_box", is_box},
      {"bind_upvalues", bind_upvalues},
      {NULL, NULL},
  };
  msl_setfuncs(L, functions);
}

#else

void msl_open_boxes(lua_State *L) {
  (void)L;
}

#endif
