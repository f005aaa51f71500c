#include "bind/lib/userdata.h"

#include <stdint.h>
#include <string.h>

// The pointer that a userdata's memory starts with, or NULL.
static char *pointee_of(lua_State *L, int index) {
  char *pointer = NULL;
  luaL_checktype(L, index, LUA_TUSERDATA);
  if (msl_rawlen(L, index) >= sizeof pointer)
    memcpy((void *)&pointer, lua_touserdata(L, index), sizeof pointer);
  return pointer;
}

// native.pointee(userdata) -> its pointer, as text
static int pointee(lua_State *L) {
  lua_pushfstring(L, "%p", (void *)pointee_of(L, 1));
  return 1;
}

// native.vector_over(vector, first_item, count, object) -> a std::vector whose one item is `object`
// It owns no memory. Gives nothing unless `vector` is the usual three pointers.
static int vector_over(lua_State *L) {
  enum { VECTOR = 1, FIRST_ITEM, COUNT, OBJECT };
  struct vector {
    char *begin, *end, *end_of_storage;
  } live;
  struct {
    struct vector *pointer, vector;
  } * made;
  memcpy(&live, pointee_of(L, VECTOR), sizeof live);
  lua_Integer count = luaL_checkinteger(L, COUNT);
  if (live.begin != pointee_of(L, FIRST_ITEM) || count < 1 || live.end <= live.begin) return 0;
  char *object = pointee_of(L, OBJECT);
  char *end = object + (live.end - live.begin) / count;
  made = lua_newuserdata(L, sizeof *made);
  made->vector = (struct vector){object, end, end};
  made->pointer = &made->vector;
  return 1;
}

// native.array_over(object) -> a std::array of which only the first item exists, and is `object`
static int array_over(lua_State *L) {
  char *object = pointee_of(L, 1);
  *(char **)lua_newuserdata(L, sizeof object) = object;
  return 1;
}

// native.counterpart(container, owner, other) -> the container that lies at that place in `other`
// `other` has its object, of the owner's type, in its own memory. Gives nothing if the container
// lies outside the owner; the margin is more than the padding that sol2 leaves after an object.
static int counterpart(lua_State *L) {
  enum { CONTAINER = 1, OWNER, OTHER, MARGIN = 3 * sizeof(void *) };
  uintptr_t offset = (uintptr_t)pointee_of(L, CONTAINER) - (uintptr_t)pointee_of(L, OWNER);
  char *other = pointee_of(L, OTHER);
  uintptr_t start = (uintptr_t)other - (uintptr_t)lua_touserdata(L, OTHER);
  size_t size = msl_rawlen(L, OTHER);
  if (start > size || offset > size || start + offset + MARGIN > size) return 0;
  *(char **)lua_newuserdata(L, sizeof other) = other + offset;
  if (lua_getmetatable(L, CONTAINER)) lua_setmetatable(L, -2);
  return 1;
}

// native.empty_like(smart_pointer) -> one of its type that holds nothing
// sol2's has the object's address, then two functions, and then the smart pointer itself.
static int empty_like(lua_State *L) {
  enum { WORD = sizeof(void *), FUNCTIONS = 2 * WORD };
  luaL_checktype(L, 1, LUA_TUSERDATA);
  size_t size = msl_rawlen(L, 1);
  luaL_argcheck(L, size > WORD + FUNCTIONS, 1, "not a smart pointer of sol2");
  char *empty = memset(lua_newuserdata(L, size), 0, size);
  memcpy(empty + WORD, (const char *)lua_touserdata(L, 1) + WORD, FUNCTIONS);
  if (lua_getmetatable(L, 1)) lua_setmetatable(L, -2);
  return 1;
}

// native.registered(prefix) -> the registry's tables whose keys start with `prefix`, by key
static int registered(lua_State *L) {
  enum { PREFIX = 1, FOUND, KEY, VALUE };
  size_t size = 0;
  const char *prefix = luaL_checklstring(L, PREFIX, &size);
  lua_settop(L, PREFIX);
  lua_newtable(L);
  for (lua_pushnil(L); lua_next(L, LUA_REGISTRYINDEX); lua_settop(L, KEY)) {
    if (lua_type(L, KEY) != LUA_TSTRING || !lua_istable(L, VALUE)) continue;
    if (strncmp(lua_tostring(L, KEY), prefix, size) == 0)
      lua_setfield(L, FOUND, lua_tostring(L, KEY));
  }
  return 1;
}

void msl_open_userdata(lua_State *L) {
  static const luaL_Reg functions[] = {{"pointee", pointee},
                                       {"vector_over", vector_over},
                                       {"array_over", array_over},
                                       {"counterpart", counterpart},
                                       {"empty_like", empty_like},
                                       {"registered", registered},
                                       {NULL, NULL}};
  msl_setfuncs(L, functions);
}
