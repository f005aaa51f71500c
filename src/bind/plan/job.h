// What one save and one load have in common: a stack frame, and one way to fail.
//
// A job lives on the C stack of a function that runs its work through msl_protect, so its memory is
// freed whatever is raised, and a converter may start another job from within it.
#ifndef MSL_JOB_H
#define MSL_JOB_H

#include <assert.h>

#include "bind/plan/plan.h"
#include "bind/vm/raw.h"
#include "core/buffer.h"
#include "core/error.h"
#include "core/json_place.h"

// The bottom of the stack, in the function that starts a job and in all protected work.
enum {
  MSL_CONSTANTS = 1,
  MSL_SESSION, // what Lua keeps for this call; nil for plain JSON
  MSL_KEPT,    // a list of the values that C refers to by number, safe from the collector
  MSL_ROOT,    // the value to save, or the target of a load
  MSL_MADE,    // a load's, once it needs them: what it made of a node,
  MSL_NODES,   // and the node of each table that a converter was given
  MSL_FRAME = MSL_NODES,
};

typedef enum {
  MSL_MODE_JSON, // plain JSON; `$` means nothing
  MSL_MODE_LIVE, // Lua data, objects and scenes
  MSL_MODE_DATA, // Lua data, in which types and scene references are ordinary members
} msl_mode;

typedef struct {
  lua_State *L;
  msl_runner *runner;
  uint64_t serial;
  msl_mode mode;
  uint32_t kept;
  bool out_of_memory;
  ms_error error; // the last one that we raised
} msl_job;

// Takes the arguments (runner, session, root, mode, ...) and makes the frame, below the rest.
void msl_start_job(msl_job *job, lua_State *L);

// Leaves MSL_KEPT, emptied, for the next job.
void msl_end_job(msl_job *job);

// Runs `work` with the job's frame. Returns lua_pcall's status, and pushes the value that it left
// on top of its stack, or what it raised.
int msl_protect(msl_job *job, void (*work)(void *), void *argument);
int msl_run_protected(lua_State *L);

// Raises `job->error`.
_Noreturn void msl_raise(msl_job *job);
_Noreturn void msl_raise_memory(msl_job *job);

#define msl_fail(job, code, offset, ...)                                                           \
  (ms_fail(&(job)->error, code, offset, __VA_ARGS__), msl_raise(job))

// Whether the value that was raised, on top of the stack, is the job's own `error`.
bool msl_raised_own_error(const msl_job *job);

// Where in a text something is, in memory that needs no freeing.
typedef struct {
  char path[1024];
  size_t line, column;
} msl_place;

// Leaves `place` empty if memory runs out. `deep`: the scanner starts below the root.
void msl_find_place(ms_json_place *scanner, size_t offset, bool deep, msl_place *place);

// Replaces what was raised, given msl_protect's status, with nil and a moonstow.native.Error.
// Returns 2.
int msl_return_error(const msl_job *job, int status, const msl_place *place);

// Pushes a description, such as `the string "wide"`, and returns it.
const char *msl_describe(lua_State *L, int index);

enum { MSL_SLOTS_PER_LEVEL = 48 };

// Makes room for one more level of nesting.
void msl_need_stack(msl_job *job);

// Makes the table in one of the frame's slots if it is still nil.
void msl_need_table(msl_job *job, int slot);

// Pops a value, and returns its number in MSL_KEPT.
static inline uint32_t msl_keep_top(msl_job *job) {
  msl_rawseti(job->L, MSL_KEPT, job->kept + 1);
  return ++job->kept;
}

static inline uint32_t msl_keep(msl_job *job, int index) {
  lua_pushvalue(job->L, index);
  return msl_keep_top(job);
}

static inline void msl_push_kept(const msl_job *job, uint32_t number) {
  lua_rawgeti(job->L, MSL_KEPT, (int)number);
}

// Appends `size` bytes to a buffer used as an array, and returns them.
static inline void *msl_append(msl_job *job, ms_buffer *array, size_t size) {
  if (MS_UNLIKELY(!ms_buffer_reserve(array, size))) msl_raise_memory(job);
  array->size += size;
  return array->data + array->size - size;
}

static inline void msl_push_constant(const msl_job *job, int constant) {
  lua_rawgeti(job->L, MSL_CONSTANTS, constant);
}

// Pushes a hook, and the session as its first argument.
static inline void msl_push_session_hook(const msl_job *job, msl_constant hook) {
  msl_push_constant(job, (int)hook);
  lua_pushvalue(job->L, MSL_SESSION);
}

static inline bool msl_is_object(int type) {
  return type == LUA_TTABLE || type == LUA_TUSERDATA || type == MSL_TCDATA ||
         type == LUA_TLIGHTUSERDATA;
}

// The address of the value's metatable, or NULL.
static inline const void *msl_metatable_of(lua_State *L, int index) {
  if (!lua_getmetatable(L, index)) return NULL;
  const void *metatable = lua_topointer(L, -1);
  lua_pop(L, 1);
  return metatable;
}

static inline bool msl_has_metafield(lua_State *L, int index, const char *name) {
  bool found = luaL_getmetafield(L, index, name);
  lua_pop(L, found);
  return found;
}

// The same for a key among the constants. It allocates nothing.
static inline bool msl_has_metakey(const msl_job *job, int index, msl_constant key) {
  if (!lua_getmetatable(job->L, index)) return false;
  msl_push_constant(job, (int)key);
  bool found = msl_rawget(job->L, -2) != LUA_TNIL;
  lua_pop(job->L, 2);
  return found;
}

// Pushes the value of a field of the object at `object`, and returns its Lua type.
static inline int msl_get_field(const msl_job *job, const msl_field *field, int object) {
  if (!field->get) {
    msl_push_constant(job, field->name);
    return msl_gettable(job->L, object);
  }
  msl_push_constant(job, field->get);
  lua_pushvalue(job->L, object);
  lua_call(job->L, 1, 1);
  return lua_type(job->L, -1);
}

// Gives a field the value at `value`.
void msl_set_field(const msl_job *job, const msl_field *field, int object, int value);

// As msl_get_field, but gives nil where a getter raises.
int msl_try_field(const msl_job *job, const msl_field *field, int object);

// Calls the hook `use`, unless this job has done so for the plan or need not.
void msl_announce_plan(msl_job *job, msl_plan *plan);

// Whether any object has members that a load kept for it.
bool msl_any_kept_members(const msl_job *job);

static inline bool msl_has_kept_members(const msl_job *job, int object) {
  msl_push_constant(job, MSL_KEPT_MEMBERS);
  lua_pushvalue(job->L, object);
  bool has = msl_rawget(job->L, -2) != LUA_TNIL;
  lua_pop(job->L, 2);
  return has;
}

// Calls `write_if` or `apply_if`.
bool msl_holds(const msl_job *job, int condition, int object);

#endif
