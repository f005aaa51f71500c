#include "bind/lib/boxes.h"

#include <string.h>

#include "bind/lib/functions.h"

#if MSL_SHARES_UPVALUES

static const char ENVIRONMENT[] = "_ENV";

// Replaces an upvalue's value, on top of the stack, with its owner or its box. True for an owner.
static bool to_box(lua_State *L, const void *variable, int owners, int boxes) {
  int value = lua_gettop(L);
  bool is_owned = msl_rawgetp(L, owners, variable) != LUA_TNIL;
  if (!is_owned && msl_rawgetp(L, boxes, variable) == LUA_TNIL) {
    lua_createtable(L, 1, 0);
    lua_pushvalue(L, value);
    msl_rawseti(L, -2, 1);
    lua_pushvalue(L, -1);
    msl_rawsetp(L, boxes, variable);
  }
  lua_replace(L, value);
  lua_settop(L, value);
  return is_owned;
}

// box_upvalues(fn, names, owners, boxes) -> { [name] = owner or box }, whether any is an owner
static int box_upvalues(lua_State *L) {
  enum { FUNCTION = 1, NAMES, OWNERS, BOXES, GLOBALS, MEMBERS };
  msl_check_lua_function(L, FUNCTION);
  for (int table = NAMES; table <= BOXES; table++) luaL_checktype(L, table, LUA_TTABLE);
  lua_settop(L, BOXES);
  msl_pushglobals(L);
  int count = (int)msl_rawlen(L, NAMES);
  lua_createtable(L, 0, count);
  bool has_owner = false;
  for (int number = 1; number <= count; number++) {
    msl_rawgeti(L, NAMES, number);
    const char *name = lua_getupvalue(L, FUNCTION, number);
    if (name && (!lua_rawequal(L, -1, GLOBALS) || strcmp(name, ENVIRONMENT) != 0)) {
      has_owner |= to_box(L, lua_upvalueid(L, FUNCTION, number), OWNERS, BOXES);
      lua_rawset(L, MEMBERS);
    }
    lua_settop(L, MEMBERS);
  }
  lua_pushboolean(L, has_owner);
  return 2;
}

// Whether the value at `box` is a table with no metatable and no key but 1, and is not a key of the
// table at `named`.
static bool is_box_at(lua_State *L, int box, int named) {
  int top = lua_gettop(L);
  bool fits = lua_istable(L, box) && !lua_getmetatable(L, box);
  for (lua_pushnil(L); fits && lua_next(L, box); lua_pop(L, 1)) {
    fits = lua_type(L, -2) == LUA_TNUMBER && lua_tonumber(L, -2) == 1;
  }
  lua_pushvalue(L, box);
  fits = fits && msl_gettable(L, named) == LUA_TNIL;
  lua_settop(L, top);
  return fits;
}

// is_box(value, named) -> boolean
static int is_box(lua_State *L) {
  luaL_checktype(L, 2, LUA_TTABLE);
  lua_pushboolean(L, is_box_at(L, 1, 2));
  return 1;
}

// The stack of `bind_upvalues`: its arguments, the site's `upvalues`, then one member.
enum { CLOSURE = 1, SITE, STORED, HOLDERS, NAMED, MAY_JOIN, NAMES, NAME, MEMBER };

// Puts the name of the closure's upvalue and its stored member on the stack. Gives the latter's
// type.
static int push_member(lua_State *L, int number) {
  lua_settop(L, NAMES);
  msl_rawgeti(L, NAMES, number);
  lua_pushvalue(L, NAME);
  return msl_rawget(L, STORED);
}

static bool is_environment(lua_State *L) {
  return lua_type(L, NAME) == LUA_TSTRING && msl_rawlen(L, NAME) == sizeof ENVIRONMENT - 1 &&
         strcmp(lua_tostring(L, NAME), ENVIRONMENT) == 0;
}

static bool is_upvalue(lua_State *L, int count) {
  bool found = false;
  for (int number = 1; !found && number <= count; number++) {
    msl_rawgeti(L, NAMES, number);
    found = lua_rawequal(L, -1, NAME);
    lua_pop(L, 1);
  }
  return found;
}

static bool may_join(lua_State *L) {
  if (lua_iscfunction(L, MEMBER) || !msl_find_upvalue(L, MEMBER, lua_tostring(L, NAME)))
    return false;
  lua_pushvalue(L, MAY_JOIN);
  lua_pushvalue(L, SITE);
  lua_pushvalue(L, MEMBER);
  lua_call(L, 2, 1);
  return lua_toboolean(L, -1);
}

// Gives NULL, or what is wrong with the member whose name it leaves at NAME.
static const char *check_members(lua_State *L, int count) {
  int found = 0;
  for (lua_pushnil(L); lua_next(L, STORED); lua_settop(L, NAME)) {
    if (!is_upvalue(L, count)) {
      if (is_environment(L)) continue;
      return "unknown";
    }
    found++;
    if (!lua_isfunction(L, MEMBER)) {
      if (!is_box_at(L, MEMBER, NAMED)) return "box";
    } else if (!may_join(L)) {
      return "join";
    }
  }
  for (int number = 1; found < count && number <= count; number++) {
    if (push_member(L, number) != LUA_TNIL) continue;
    if (!is_environment(L)) return "missing";
    found++;
  }
  return NULL;
}

// The first closure to meet a box holds its variable, and later ones join that.
static void bind_member(lua_State *L, int number, int type) {
  enum { OWNER = MEMBER + 1 };
  lua_pushvalue(L, MEMBER);
  bool is_first = type == LUA_TTABLE && msl_rawget(L, HOLDERS) != LUA_TFUNCTION;
  int shared = is_first ? 0 : msl_find_upvalue(L, OWNER, lua_tostring(L, NAME));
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

// bind_upvalues(fn, site, members, holders, named, may_join) -> nothing | name, error
static int bind_upvalues(lua_State *L) {
  msl_check_lua_function(L, CLOSURE);
  for (int table = SITE; table <= NAMED; table++) luaL_checktype(L, table, LUA_TTABLE);
  lua_settop(L, MAY_JOIN);
  luaL_argcheck(L, msl_getfield(L, SITE, "upvalues") == LUA_TTABLE, SITE, "it is not prepared");
  int count = (int)msl_rawlen(L, NAMES);
  const char *error = check_members(L, count);
  if (error) {
    lua_settop(L, NAME);
    lua_pushstring(L, error);
    return 2;
  }
  for (int number = 1; number <= count; number++) {
    int type = push_member(L, number);
    if (type != LUA_TNIL) bind_member(L, number, type);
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
