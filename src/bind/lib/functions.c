#include "bind/lib/functions.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "bind/lib/direct.h"
#include "bind/vm/result.h"

#define HAS_FENV (LUA_VERSION_NUM == 501)

void msl_check_lua_function(lua_State *L, int index) {
  luaL_argcheck(L, lua_isfunction(L, index) && !lua_iscfunction(L, index), index,
                "expected a Lua function");
}

// The arguments at `index` and after it are a Lua function and the number of one of its upvalues.
// Pushes that upvalue and returns its number.
static int push_checked_upvalue(lua_State *L, int index) {
  msl_check_lua_function(L, index);
  int number = (int)luaL_checkinteger(L, index + 1);
  luaL_argcheck(L, number > 0 && lua_getupvalue(L, index, number), index + 1, "no such upvalue");
  return number;
}

// function_source(fn) -> chunk name, first line, last line | nothing, for a C function
static int function_source(lua_State *L) {
  luaL_checktype(L, 1, LUA_TFUNCTION);
  if (lua_iscfunction(L, 1)) return 0;
  lua_Debug info;
  lua_settop(L, 1);
  lua_pushvalue(L, 1);
  lua_getinfo(L, ">S", &info);
  lua_pushstring(L, info.source);
  lua_pushinteger(L, info.linedefined);
  lua_pushinteger(L, info.lastlinedefined);
  return 3;
}

// Stripped code calls its upvalues "" or "(no name)".
static bool is_name(const char *name) {
  return name[0] != '\0' && name[0] != '(';
}

bool msl_is_scanned_upvalue(const char *name) {
  return is_name(name) && strcmp(name, "_ENV") != 0;
}

// upvalues(fn) -> { [name] = value }, less `_ENV`, so that it is the same on every VM
static int upvalues(lua_State *L) {
  enum { FUNCTION = 1, VALUES };
  msl_check_lua_function(L, FUNCTION);
  lua_settop(L, FUNCTION);
  lua_newtable(L);
  const char *name = NULL;
  for (int number = 1; (name = lua_getupvalue(L, FUNCTION, number)) != NULL; number++) {
    if (msl_is_scanned_upvalue(name)) lua_setfield(L, VALUES, name);
    lua_settop(L, VALUES);
  }
  return 1;
}

// upvalue_names(fn) -> the names in order; none if the code is stripped
static int upvalue_names(lua_State *L) {
  msl_check_lua_function(L, 1);
  lua_newtable(L);
  const char *name = NULL;
  for (int number = 1; (name = lua_getupvalue(L, 1, number)) != NULL; number++) {
    lua_pop(L, 1);
    if (!is_name(name)) break;
    lua_pushstring(L, name);
    msl_rawseti(L, -2, number);
  }
  return 1;
}

int msl_find_upvalue(lua_State *L, int index, const char *wanted) {
  const char *name = NULL;
  for (int number = 1; (name = lua_getupvalue(L, index, number)) != NULL; number++) {
    lua_pop(L, 1);
    if (strcmp(name, wanted) == 0) return number;
  }
  return 0;
}

// find_upvalue(fn, name) -> its number | nothing
static int find_upvalue(lua_State *L) {
  msl_check_lua_function(L, 1);
  int number = msl_find_upvalue(L, 1, luaL_checkstring(L, 2));
  lua_pushinteger(L, number);
  return number > 0;
}

// upvalue(fn, number) -> its value, and the variable's identity if the VM tells it
static int upvalue(lua_State *L) {
  int number = push_checked_upvalue(L, 1);
#if MSL_SHARES_UPVALUES
  lua_pushlightuserdata(L, lua_upvalueid(L, 1, number));
#else
  (void)number;
  lua_pushnil(L);
#endif
  return 2;
}

// set_upvalue(fn, number, value)
static int set_upvalue(lua_State *L) {
  lua_settop(L, 3);
  int number = push_checked_upvalue(L, 1);
  lua_pop(L, 1);
  lua_setupvalue(L, 1, number);
  return 0;
}

#if HAS_FENV
// environment(fn) -> table
static int environment(lua_State *L) {
  msl_check_lua_function(L, 1);
  lua_getfenv(L, 1);
  return 1;
}

// set_environment(fn, table)
static int set_environment(lua_State *L) {
  msl_check_lua_function(L, 1);
  luaL_checktype(L, 2, LUA_TTABLE);
  lua_settop(L, 2);
  lua_setfenv(L, 1);
  return 0;
}
#endif

#ifdef LUA_JITLIBNAME
// LuaJIT's dump has a flag for "uses bit operators". In a prototype that bit also counts the
// closures made of it, so it comes on as a program runs, and the dump's header repeats it.
enum { HEADER_FLAGS_AT = 4, HEADER_BIT_OPERATORS = 0x10, PROTOTYPE_BIT_OPERATORS = 0x80 };

typedef struct {
  lua_Writer write;
  void *target;
  bool past_header;
} steady_writer;

// LuaJIT writes the header, then each prototype in one piece: its size as LEB128, and its flags.
static int write_steadily(lua_State *L, const void *piece, size_t size, void *state) {
  steady_writer *writer = state;
  const uint8_t *bytes = piece;
  size_t at = writer->past_header ? 1 : HEADER_FLAGS_AT;
  while (writer->past_header && at < size && bytes[at - 1] & 0x80) at++;
  if (at >= size) return writer->write(L, bytes, size, writer->target);
  int unsteady = writer->past_header ? PROTOTYPE_BIT_OPERATORS : HEADER_BIT_OPERATORS;
  uint8_t flags = (uint8_t)(bytes[at] & ~unsteady);
  writer->past_header = true;
  return writer->write(L, bytes, at, writer->target) ||
         writer->write(L, &flags, 1, writer->target) ||
         writer->write(L, bytes + at + 1, size - at - 1, writer->target);
}
#endif

// Gives `write` the bytecode of the first argument, with its names and lines. False if that fails.
static bool dump(lua_State *L, lua_Writer write, void *target) {
  msl_check_lua_function(L, 1);
  lua_pushvalue(L, 1);
#if LUA_VERSION_NUM >= 503
  int status = lua_dump(L, write, target, 0);
#elif defined(LUA_JITLIBNAME)
  int status = lua_dump(L, write_steadily, &(steady_writer){write, target, false});
#else
  int status = lua_dump(L, write, target);
#endif
  lua_pop(L, 1);
  return status == 0;
}

static int append_to_buffer(lua_State *L, const void *bytes, size_t size, void *buffer) {
  (void)L;
  return size > 0 && !ms_buffer_append(buffer, bytes, size);
}

// bytecode(fn) -> string
static int bytecode(lua_State *L) {
  ms_buffer *bytes = msl_push_buffer(L);
  if (!dump(L, append_to_buffer, bytes)) return luaL_error(L, "not enough memory");
  msl_push_and_free(L, bytes);
  return 1;
}

uint64_t msl_hash_bytes(uint64_t hash, const void *bytes, size_t size) {
  for (size_t at = 0; at < size; at++) {
    hash = (hash ^ ((const uint8_t *)bytes)[at]) * UINT64_C(0x100000001b3);
  }
  return hash;
}

static int add_to_hash(lua_State *L, const void *bytes, size_t size, void *state) {
  (void)L;
  *(uint64_t *)state = msl_hash_bytes(*(uint64_t *)state, bytes, size);
  return 0;
}

// code_id(fn, memo) -> a short string that closures of the same code share | nothing, for C
// The upvalue tells whether the address of a function's code can be read.
static int code_id(lua_State *L) {
  enum { FUNCTION = 1, MEMO };
  if (lua_iscfunction(L, FUNCTION)) return 0;
  msl_check_lua_function(L, FUNCTION);
  bool remembers = lua_istable(L, MEMO) && lua_toboolean(L, lua_upvalueindex(1));
  const char *code = remembers ? msl_direct_code(L, FUNCTION) : NULL;
  if (code && msl_rawgetp(L, MEMO, code) == LUA_TSTRING) return 1;
  uint64_t hash = MSL_EMPTY_HASH;
  if (!dump(L, add_to_hash, &hash)) return luaL_error(L, "not enough memory");
  lua_pushlstring(L, (const char *)&hash, sizeof hash);
  if (code) {
    lua_pushvalue(L, FUNCTION); // while the memo holds it, no other code can get the address
    msl_rawsetp(L, MEMO, code + 1);
    lua_pushvalue(L, -1);
    msl_rawsetp(L, MEMO, code);
  }
  return 1;
}

// hash(text) -> 16 hex digits
static int hash_text(lua_State *L) {
  size_t size = 0;
  const char *text = luaL_checklstring(L, 1, &size);
  uint64_t hash = msl_hash_bytes(MSL_EMPTY_HASH, text, size);
  char digits[2 * sizeof hash + 1];
  snprintf(digits, sizeof digits, "%016" PRIx64, hash);
  lua_pushstring(L, digits);
  return 1;
}

// wrapped_coroutine(fn) -> the coroutine of a function that `coroutine.wrap` made | nothing
static int wrapped_coroutine(lua_State *L) {
  return lua_iscfunction(L, 1) && lua_getupvalue(L, 1, 1) && lua_isthread(L, -1);
}

// coroutine_body(coroutine) -> the function that it began with | nothing, once it has ended
static int coroutine_body(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTHREAD);
  lua_State *thread = lua_tothread(L, 1);
  if (!lua_checkstack(thread, 1)) return 0;
  lua_Debug frame;
  int levels = 0;
  while (lua_getstack(thread, levels, &frame)) levels++;
  if (levels > 0) {
    lua_getstack(thread, levels - 1, &frame);
    lua_getinfo(thread, "f", &frame);
  } else if (lua_gettop(thread) > 0 && lua_isfunction(thread, 1)) {
    lua_pushvalue(thread, 1); // it has not started
  } else {
    return 0;
  }
  lua_xmove(thread, L, 1);
  return 1;
}

void msl_open_functions(lua_State *L) {
  static const luaL_Reg functions[] = {
    {"function_source", function_source},
    {"upvalues", upvalues},
    {"upvalue_names", upvalue_names},
    {"find_upvalue", find_upvalue},
    {"upvalue", upvalue},
    {"set_upvalue", set_upvalue},
#if HAS_FENV
    {"environment", environment},
    {"set_environment", set_environment},
#endif
    {"bytecode", bytecode},
    {"hash", hash_text},
    {"wrapped_coroutine", wrapped_coroutine},
    {"coroutine_body", coroutine_body},
    {NULL, NULL},
  };
  msl_setfuncs(L, functions);
  lua_pushboolean(L, msl_probe_tables(L) && msl_probe_closures(L));
  lua_pushcclosure(L, code_id, 1);
  lua_setfield(L, -2, "code_id");
}
