// A frame's depth counts from the coroutine's first frame, which has depth 1. Unlike a level, it
// stays the same while the running coroutine calls these functions.
#include "bind/lib/frames.h"

#include <float.h>
#include <string.h>

#include "bind/lib/functions.h"

#if MSL_SHARES_UPVALUES

// Room on a coroutine's stack for what is being moved to or from it.
enum { SPARE_SLOTS = 4 };

static lua_State *check_thread(lua_State *L, int index) {
  luaL_checktype(L, index, LUA_TTHREAD);
  lua_State *thread = lua_tothread(L, index);
  if (!lua_checkstack(thread, SPARE_SLOTS)) luaL_error(L, "a coroutine's stack is full");
  return thread;
}

// By bisection, since lua_getstack takes time for each level that it passes.
static int count_frames(lua_State *thread) {
  lua_Debug frame;
  int least = 0;
  int most = 1;
  for (; lua_getstack(thread, most - 1, &frame); most *= 2) least = most;
  while (most - least > 1) {
    int middle = least + (most - least) / 2;
    *(lua_getstack(thread, middle - 1, &frame) ? &least : &most) = middle;
  }
  return least;
}

static bool find_frame(lua_State *thread, int depth, lua_Debug *frame) {
  int level = count_frames(thread) - depth;
  return depth > 0 && level >= 0 && lua_getstack(thread, level, frame);
}

static bool is_temporary(const char *name) {
  return name[0] == '(' && strstr(name, "temporary") != NULL;
}

// What a frame says of the call that made it.
typedef struct {
  const char *name; // "" if the VM does not tell
  const char *kind; // "call", "tail call" or "metamethod"
} call;

static call call_of(lua_State *thread, lua_Debug *callee) {
#if LUA_VERSION_NUM >= 503
  lua_getinfo(thread, "nt", callee);
  if (callee->istailcall) return (call){"", "tail call"};
#else
  lua_getinfo(thread, "n", callee);
#endif
  bool is_metamethod = strcmp(callee->namewhat, "metamethod") == 0;
  return (call){callee->name ? callee->name : "", is_metamethod ? "metamethod" : "call"};
}

static int count_varargs(lua_State *thread, lua_Debug *frame) {
  int count = 0;
  for (; lua_getlocal(thread, frame, -count - 1); count++) lua_pop(thread, 1);
  return count;
}

#ifdef LUA_JITLIBNAME
// LuaJIT's traces have no type in the API, which takes them for a nil that is true.
static bool is_trace(lua_State *L, int index) {
  return lua_isnil(L, index) && lua_toboolean(L, index);
}

// A trace that goes on after a call leaves itself and two addresses below the callee. Without the
// gap that 64-bit frames have, the addresses share a slot.
static int false_temporaries(lua_State *thread, lua_Debug *frame, lua_Debug *callee, int slots,
                             int gap) {
  (void)callee;
  int count = 2 + gap;
  bool fits = slots >= count;
  for (int slot = slots - count + 1; fits && slot <= slots; slot++) {
    lua_getlocal(thread, frame, slot);
    bool is_address = lua_type(thread, -1) == LUA_TNUMBER && lua_tonumber(thread, -1) > 0 &&
                      lua_tonumber(thread, -1) < DBL_MIN;
    fits = slot == slots - count + 1 ? is_trace(thread, -1) : is_address || !gap;
    lua_pop(thread, 1);
  }
  return fits ? count : 0;
}
#else
// From 5.4 on, a vararg function leaves a copy of itself and its arguments below its frame.
static int false_temporaries(lua_State *thread, lua_Debug *frame, lua_Debug *callee, int slots,
                             int gap) {
  (void)gap;
  lua_getinfo(thread, "Su", callee);
  if (LUA_VERSION_NUM < 504 || !callee->isvararg || callee->what[0] == 'C') return 0;
  int count = 1 + callee->nparams + count_varargs(thread, callee);
  if (count > slots) return 0;
  lua_getinfo(thread, "f", callee);
  lua_getlocal(thread, frame, slots - count + 1);
  bool is_copy = lua_rawequal(thread, -1, -2);
  lua_pop(thread, 2);
  return is_copy ? count : 0;
}
#endif

// Moves a slot's value to L. What a dead slot of LuaJIT has left from its internals becomes nil.
static void move_value(lua_State *thread, lua_State *L) {
  int type = lua_type(thread, -1);
  if (type == LUA_TNIL || (type > LUA_TTHREAD && type != MSL_TCDATA)) {
    lua_pop(thread, 1);
    lua_pushnil(L);
  } else {
    lua_xmove(thread, L, 1);
  }
}

static void set_integer(lua_State *L, const char *field, int value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, field);
}

static uint64_t hash_name(uint64_t hash, const char *name) {
  return msl_hash_bytes(hash, name, strlen(name) + 1);
}

// Pushes a moonstow.native.Frame. The last frame has no `callee`, and only its function is read.
static void push_frame(lua_State *L, lua_State *thread, lua_Debug *frame, lua_Debug *callee,
                       int gap) {
  enum { USUAL_SLOTS = 8, FIELDS = 4 };
  lua_createtable(L, callee ? USUAL_SLOTS : 0, callee ? FIELDS : 1);
  lua_getinfo(thread, "fl", frame);
  lua_xmove(thread, L, 1);
  lua_setfield(L, -2, "fn");
  if (!callee) return;
  call made = call_of(thread, callee);
  uint64_t key = hash_name(hash_name(MSL_EMPTY_HASH, made.name), made.kind);
  int slots = 0;
  int locals = 0;
  for (const char *name; (name = lua_getlocal(thread, frame, slots + 1)) != NULL;) {
    move_value(thread, L);
    msl_rawseti(L, -2, ++slots);
    if (is_temporary(name)) continue;
    locals = slots;
    key = hash_name(key, name);
  }
  int temporaries = slots - locals - false_temporaries(thread, frame, callee, slots, gap);
  key = msl_hash_bytes(key, (int[]){frame->currentline, temporaries}, 2 * sizeof(int));
  set_integer(L, "locals", locals);
  set_integer(L, "temporaries", temporaries);
  lua_pushlstring(L, (const char *)&key, sizeof key);
  lua_setfield(L, -2, "key");
}

// frames(thread, gap, most) -> its frames, by depth | nothing, if it has more than `most`
static int frames(lua_State *L) {
  lua_State *thread = check_thread(L, 1);
  int gap = (int)luaL_checkinteger(L, 2);
  int count = count_frames(thread);
  if (count > luaL_checkinteger(L, 3)) return 0;
  lua_createtable(L, count, 0);
  lua_Debug frame;
  lua_Debug callee;
  for (int level = 0; level < count && lua_getstack(thread, level, &frame); level++) {
    push_frame(L, thread, &frame, level > 0 ? &callee : NULL, gap);
    msl_rawseti(L, -2, count - level);
    callee = frame;
  }
  return 1;
}

// waiting_call(thread, depth) -> its line, the callee's name, its kind, the names of the locals
static int waiting_call(lua_State *L) {
  lua_State *thread = check_thread(L, 1);
  int depth = (int)luaL_checkinteger(L, 2);
  lua_Debug frame;
  lua_Debug callee;
  luaL_argcheck(L, find_frame(thread, depth, &frame) && find_frame(thread, depth + 1, &callee), 2,
                "no such call");
  call made = call_of(thread, &callee);
  lua_getinfo(thread, "l", &frame);
  lua_pushinteger(L, frame.currentline);
  lua_pushstring(L, made.name);
  lua_pushstring(L, made.kind);
  lua_newtable(L);
  const char *name = NULL;
  for (int slot = 1; (name = lua_getlocal(thread, &frame, slot)) != NULL; slot++) {
    lua_pop(thread, 1);
    if (is_temporary(name)) break;
    lua_pushstring(L, name);
    msl_rawseti(L, -2, slot);
  }
  return 4;
}

// varargs(thread, depth) -> { n = count, ... }
static int varargs(lua_State *L) {
  lua_State *thread = check_thread(L, 1);
  lua_Debug frame;
  luaL_argcheck(L, find_frame(thread, (int)luaL_checkinteger(L, 2), &frame), 2, "no such frame");
  int count = count_varargs(thread, &frame);
  lua_createtable(L, count, 1);
  for (int number = 1; number <= count; number++) {
    lua_getlocal(thread, &frame, -number);
    move_value(thread, L);
    msl_rawseti(L, -2, number);
  }
  set_integer(L, "n", count);
  return 1;
}

// fill_frame(thread, level, fn, slots, values) -> the level, from `level` on, at which `fn` runs
static int fill_frame(lua_State *L) {
  enum { THREAD = 1, LEVEL, FUNCTION, SLOTS, VALUES };
  lua_State *thread = check_thread(L, THREAD);
  luaL_checktype(L, SLOTS, LUA_TTABLE);
  luaL_checktype(L, VALUES, LUA_TTABLE);
  int level = (int)luaL_checkinteger(L, LEVEL);
  lua_Debug frame;
  for (bool found = false; !found; level += !found) {
    luaL_argcheck(L, lua_getstack(thread, level, &frame), FUNCTION, "no such frame");
    lua_getinfo(thread, "f", &frame);
    lua_xmove(thread, L, 1);
    found = lua_rawequal(L, -1, FUNCTION);
    lua_settop(L, VALUES);
  }
  for (lua_pushnil(L); lua_next(L, SLOTS);) {
    int slot = (int)lua_tointeger(L, -1);
    lua_pop(L, 1);
    luaL_argcheck(L, slot > 0 && lua_getlocal(thread, &frame, slot), SLOTS, "no such slot");
    lua_pop(thread, 1);
    lua_pushvalue(L, -1);
    lua_rawget(L, VALUES);
    lua_xmove(L, thread, 1);
    lua_setlocal(thread, &frame, slot);
  }
  lua_pushinteger(L, level);
  return 1;
}

// One of the locals that `captured_locals` asks about. Its address marks the local.
typedef struct {
  lua_State *thread; // NULL if the local is gone
  lua_Debug frame;
  int slot;
  void *variable; // the identity of the upvalue that it is, or NULL
} marked_local;

static void find_local(lua_State *L, int list, int64_t index, marked_local *local) {
  for (int field = 1; field <= 3; field++) msl_rawgeti(L, list, 3 * index + field);
  *local = (marked_local){check_thread(L, lua_gettop(L) - 2), .slot = (int)lua_tointeger(L, -1)};
  if (!find_frame(local->thread, (int)lua_tointeger(L, -2), &local->frame)) local->thread = NULL;
  lua_pop(L, 3);
}

static void note_marks(lua_State *L, int functions, marked_local *locals, size_t count) {
  for (lua_pushnil(L); lua_next(L, functions); lua_pop(L, 1)) {
    for (int number = 1; lua_getupvalue(L, -1, number); number++) {
      uintptr_t offset = (uintptr_t)lua_touserdata(L, -1) - (uintptr_t)locals;
      if (lua_islightuserdata(L, -1) && offset < count * sizeof *locals)
        locals[offset / sizeof *locals].variable = lua_upvalueid(L, -2, number);
      lua_pop(L, 1);
    }
  }
}

// captured_locals({ thread, depth, slot... }, functions...) -> { [number] = identity }
// Only writing to a local shows which upvalue it is. So all are marked at once, and no memory is
// allocated, which could raise or run a finalizer, until they have their values again.
static int captured_locals(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  int last_set = lua_gettop(L);
  for (int set = 2; set <= last_set; set++) luaL_checktype(L, set, LUA_TTABLE);
  size_t count = msl_rawlen(L, 1) / 3;
  marked_local *locals = msl_newbareuserdata(L, count * sizeof *locals + 1);
  lua_createtable(L, (int)count, 0);
  int values = lua_gettop(L);
  lua_pushlightuserdata(L, locals); // LuaJIT allocates for the first address of each region
  lua_pushlightuserdata(L, locals + count);
  for (size_t index = 0; index < count; index++) find_local(L, 1, (int64_t)index, &locals[index]);
  for (marked_local *local = locals; local < locals + count; local++) {
    if (local->thread && lua_getlocal(local->thread, &local->frame, local->slot)) {
      lua_xmove(local->thread, L, 1);
      msl_rawseti(L, values, local - locals + 1);
      lua_pushlightuserdata(local->thread, local);
      lua_setlocal(local->thread, &local->frame, local->slot);
    } else {
      local->thread = NULL;
    }
  }
  for (int set = 2; set <= last_set; set++) note_marks(L, set, locals, count);
  for (size_t index = count; index-- > 0;) {
    if (!locals[index].thread) continue;
    msl_rawgeti(L, values, (int64_t)index + 1);
    lua_xmove(L, locals[index].thread, 1);
    lua_setlocal(locals[index].thread, &locals[index].frame, locals[index].slot);
  }
  lua_newtable(L);
  for (size_t index = 0; index < count; index++) {
    if (!locals[index].variable) continue;
    lua_pushlightuserdata(L, locals[index].variable);
    msl_rawseti(L, -2, (int64_t)index + 1);
  }
  return 1;
}

// remaining_keys(table, control) -> the keys that `next` would still give
// LuaJIT's control may be an index in disguise, which only its interpreter is sure to take.
static int remaining_keys(lua_State *L) {
  enum { TABLE = 1, CONTROL, KEYS };
  luaL_checktype(L, TABLE, LUA_TTABLE);
  lua_settop(L, CONTROL);
  lua_newtable(L);
  lua_pushvalue(L, CONTROL);
  for (int64_t count = 1; lua_next(L, TABLE); count++) {
    lua_pop(L, 1);
    lua_pushvalue(L, -1);
    msl_rawseti(L, KEYS, count);
  }
  return 1;
}

// set_body(thread, fn) gives a coroutine that has not started another function; with nil it is dead
static int set_body(lua_State *L) {
  lua_State *thread = check_thread(L, 1);
  luaL_argcheck(L, lua_status(thread) == 0 && count_frames(thread) == 0, 1, "it has started");
  lua_settop(L, 2);
  lua_settop(thread, 0);
  if (lua_isfunction(L, 2)) lua_xmove(L, thread, 1);
  return 0;
}

// failure(thread) -> true, and the error that `coroutine.close` would give | nothing
static int failure(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTHREAD);
  lua_State *thread = lua_tothread(L, 1);
  if (lua_status(thread) <= LUA_YIELD) return 0;
  lua_pushboolean(L, true);
  if (LUA_VERSION_NUM < 504 || lua_gettop(thread) == 0) return 1;
  lua_xmove(thread, L, 1); // its stack may be too full for a copy
  lua_pushvalue(L, -1);
  lua_xmove(L, thread, 1);
  return 2;
}

// is_hooked(thread) -> whether it has a hook of its own, whether that is set as the main thread's
static int is_hooked(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTHREAD);
#ifdef LUA_JITLIBNAME
  return 0;
#else
  lua_State *thread = lua_tothread(L, 1);
  if (!lua_gethook(thread)) return 0;
  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  lua_State *first = lua_tothread(L, -1);
  lua_pushboolean(L, true);
  lua_pushboolean(L, lua_gethook(thread) == lua_gethook(first) &&
                         lua_gethookmask(thread) == lua_gethookmask(first) &&
                         lua_gethookcount(thread) == lua_gethookcount(first));
  return 2;
#endif
}

// is_wrapper(fn, sample) -> whether `fn` is like `sample`, which `coroutine.wrap` made
static int is_wrapper(lua_State *L) {
  lua_pushboolean(L, lua_iscfunction(L, 1) && lua_tocfunction(L, 1) == lua_tocfunction(L, 2) &&
                         lua_getupvalue(L, 1, 1) && lua_isthread(L, -1));
  return 1;
}

// set_wrapped(wrapper, thread)
static int set_wrapped(lua_State *L) {
  luaL_checktype(L, 2, LUA_TTHREAD);
  luaL_argcheck(L, lua_iscfunction(L, 1) && lua_getupvalue(L, 1, 1) && lua_isthread(L, -1), 1,
                "expected a wrapped coroutine");
  lua_settop(L, 2);
  lua_setupvalue(L, 1, 1);
  return 0;
}

// join_upvalue(fn, name, source, number = 1) joins the upvalue of that name, if any, to the
// source's
static int join_upvalue(lua_State *L) {
  msl_check_lua_function(L, 1);
  msl_check_lua_function(L, 3);
  int number = msl_find_upvalue(L, 1, luaL_checkstring(L, 2));
  int shared = (int)luaL_optinteger(L, 4, 1);
  if (number > 0 && lua_getupvalue(L, 3, shared)) lua_upvaluejoin(L, 1, number, 3, shared);
  return 0;
}

// share_upvalues(fn, source) joins each upvalue of `fn` to that of the same name in `source`
static int share_upvalues(lua_State *L) {
  msl_check_lua_function(L, 1);
  msl_check_lua_function(L, 2);
  const char *name = NULL;
  for (int number = 1; (name = lua_getupvalue(L, 1, number)) != NULL; number++) {
    lua_pop(L, 1);
    int shared = msl_find_upvalue(L, 2, name);
    if (shared > 0) lua_upvaluejoin(L, 1, number, 2, shared);
  }
#ifdef LUA_JITLIBNAME
  lua_getfenv(L, 2);
  lua_setfenv(L, 1);
#endif
  return 0;
}

void msl_open_frames(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"frames", frames},
      {"waiting_call", waiting_call},
      {"varargs", varargs},
      {"fill_frame", fill_frame},
      {"captured_locals", captured_locals},
      {"remaining_keys", remaining_keys},
      {"set_body", set_body},
      {"failure", failure},
      {"is_hooked", is_hooked},
      {"is_wrapper", is_wrapper},
      {"set_wrapped", set_wrapped},
      {"join_upvalue", join_upvalue},
      {"share_upvalues", share_upvalues},
      {NULL, NULL},
  };
  msl_setfuncs(L, functions);
}

#else

void msl_open_frames(lua_State *L) {
  (void)L;
}

#endif
