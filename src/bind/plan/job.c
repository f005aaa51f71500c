#include "bind/plan/job.h"

#include <stdlib.h>
#include <string.h>

#include "core/utf8.h"

enum { LONGEST_QUOTE = 40, MAX_SPARE_LIST = 16 };
enum { MAX_NESTED_JOBS = 100 }; // LuaJIT would let them overflow the C stack

void msl_start_job(msl_job *job, lua_State *L) {
  enum { RUNNER = 1, SESSION, ROOT, MODE };
  static const char *const modes[] = {"json", "live", "data", NULL};
  job->L = L;
  job->runner = lua_touserdata(L, RUNNER);
  job->serial = ++job->runner->jobs;
  job->mode = lua_isnil(L, MODE) ? MSL_MODE_LIVE : (msl_mode)luaL_checkoption(L, MODE, NULL, modes);
  job->kept = 0;
  job->error.code = MS_OK;
  lua_pushvalue(L, RUNNER); // to stay alive
  msl_getuservalue(L, RUNNER);
  lua_replace(L, MSL_CONSTANTS);
  lua_pushvalue(L, ROOT);
  lua_replace(L, MSL_ROOT);
  // Taken before anything is allocated, since a finalizer may then start a job of its own.
  bool has_spare = msl_rawgeti(L, MSL_CONSTANTS, MSL_SPARE_LIST) == LUA_TTABLE;
  lua_pushboolean(L, false);
  lua_rawseti(L, MSL_CONSTANTS, MSL_SPARE_LIST);
  if (!has_spare) {
    lua_pop(L, 1);
    lua_newtable(L);
  }
  lua_replace(L, MSL_KEPT);
  for (int slot = MSL_MADE; slot <= MSL_FRAME; slot++) {
    lua_pushnil(L);
    lua_insert(L, slot);
  }
}

void msl_end_job(msl_job *job) {
  lua_State *L = job->L;
  if (job->kept > MAX_SPARE_LIST) return;
  for (uint32_t i = 1; i <= job->kept; i++) {
    lua_pushnil(L);
    msl_rawseti(L, MSL_KEPT, i);
  }
  lua_pushvalue(L, MSL_KEPT);
  lua_rawseti(L, MSL_CONSTANTS, MSL_SPARE_LIST);
}

typedef struct {
  msl_job *job;
  void (*work)(void *);
  void *argument;
} protected_call;

int msl_run_protected(lua_State *L) {
  const protected_call *call = lua_touserdata(L, MSL_FRAME + 1);
  lua_settop(L, MSL_FRAME);
  if (call->job->runner->nested_jobs > MAX_NESTED_JOBS) {
    msl_fail(call->job, MS_LIMIT_EXCEEDED, SIZE_MAX,
             "saves and loads call each other more than %d deep", MAX_NESTED_JOBS);
  }
  call->work(call->argument);
  return 1;
}

int msl_protect(msl_job *job, void (*work)(void *), void *argument) {
  lua_State *L = job->L;
  protected_call call = {job, work, argument};
  msl_push_constant(job, MSL_PROTECTED);
  for (int slot = MSL_CONSTANTS; slot <= MSL_FRAME; slot++) lua_pushvalue(L, slot);
  lua_pushlightuserdata(L, &call);
  job->runner->nested_jobs++;
  int status = lua_pcall(L, MSL_FRAME + 1, 1, 0);
  job->runner->nested_jobs--;
  return status;
}

// As a string, since a converter may catch it.
void msl_raise(msl_job *job) {
  lua_pushstring(job->L, job->error.message);
  lua_error(job->L);
  abort(); // lua_error does not return, though its declaration does not say so
}

void msl_raise_memory(msl_job *job) {
  job->out_of_memory = true;
  ms_fail_memory(&job->error);
  msl_raise(job);
}

bool msl_raised_own_error(const msl_job *job) {
  return job->error.code != MS_OK && lua_type(job->L, -1) == LUA_TSTRING &&
         strcmp(lua_tostring(job->L, -1), job->error.message) == 0;
}

// Of a path that is too long, the last steps say the most.
static void copy_path(const char *path, bool deep, msl_place *place) {
  size_t size = strlen(path);
  bool fits = size < sizeof place->path - sizeof "$..";
  if (!fits) {
    path += size - (sizeof place->path - sizeof "$..");
    path += strcspn(path, ".[");
  }
  if (fits && deep) path++;
  if (deep || !fits) path += *path == '.';
  (void)snprintf(place->path, sizeof place->path, fits && !deep ? "%s" : "$..%s", path);
}

void msl_find_place(ms_json_place *scanner, size_t offset, bool deep, msl_place *place) {
  *place = (msl_place){0};
  if (!scanner->text || !ms_json_place_seek(scanner, offset)) return;
  copy_path(scanner->path.data, deep, place);
  place->line = scanner->line;
  place->column = scanner->column;
}

int msl_return_error(const msl_job *job, int status, const msl_place *place) {
  lua_State *L = job->L;
  ms_code code = msl_raised_own_error(job) ? job->error.code : MS_OK;
  if (status == LUA_ERRMEM) code = MS_LIMIT_EXCEEDED;
  lua_pushnil(L);
  lua_createtable(L, 0, 6);
  lua_pushvalue(L, -3);
  lua_setfield(L, -2, "raised");
  if (code != MS_OK) {
    lua_pushstring(L, ms_code_name(code));
    lua_setfield(L, -2, "code");
  }
  if (!place->path[0]) return 2;
  lua_pushstring(L, place->path);
  lua_setfield(L, -2, "path");
  if (!place->line) return 2;
  lua_pushinteger(L, (lua_Integer)place->line);
  lua_setfield(L, -2, "line");
  lua_pushinteger(L, (lua_Integer)place->column);
  lua_setfield(L, -2, "column");
  return 2;
}

static bool is_quotable(const char *text, size_t size) {
  for (size_t i = 0; i < size && size <= LONGEST_QUOTE; i++) {
    if ((unsigned char)text[i] < ' ' || text[i] == 0x7f) return false;
  }
  return size <= LONGEST_QUOTE && ms_utf8_is_valid(text, size);
}

const char *msl_describe(lua_State *L, int index) {
  size_t size = 0;
  const char *text = NULL;
  switch (lua_type(L, index)) {
  case LUA_TNIL: return lua_pushfstring(L, "nil");
  case LUA_TBOOLEAN: return lua_pushfstring(L, lua_toboolean(L, index) ? "true" : "false");
  case LUA_TTHREAD: return lua_pushfstring(L, "a coroutine");
  case LUA_TNUMBER:
    lua_pushvalue(L, index);
    lua_pushliteral(L, "the number ");
    lua_insert(L, -2);
    lua_concat(L, 2);
    return lua_tostring(L, -1);
  case LUA_TSTRING:
    text = lua_tolstring(L, index, &size);
    return lua_pushfstring(L, is_quotable(text, size) ? "the string \"%s\"" : "a string", text);
  default: break;
  }
  if (!luaL_getmetafield(L, index, "__name")) {
    return lua_pushfstring(L, "a %s", luaL_typename(L, index));
  }
  text = lua_pushfstring(L, "a %s", lua_isstring(L, -1) ? lua_tostring(L, -1) : "table");
  lua_remove(L, -2);
  return text;
}

void msl_need_stack(msl_job *job) {
  if (lua_checkstack(job->L, MSL_SLOTS_PER_LEVEL)) return;
  // There may be no room even for a message.
  lua_settop(job->L, MSL_FRAME);
  ms_fail(&job->error, MS_LIMIT_EXCEEDED, SIZE_MAX, "not enough memory for the Lua stack");
  msl_raise(job);
}

void msl_need_table(msl_job *job, int slot) {
  if (!lua_isnil(job->L, slot)) return;
  lua_newtable(job->L);
  lua_replace(job->L, slot);
}

void msl_set_field(const msl_job *job, const msl_field *field, int object, int value) {
  lua_State *L = job->L;
  if (field->set) {
    msl_push_constant(job, field->set);
    lua_pushvalue(L, object);
    lua_pushvalue(L, value);
    lua_call(L, 2, 0);
  } else {
    msl_push_constant(job, field->name);
    lua_pushvalue(L, value);
    lua_settable(L, object);
  }
}

int msl_try_field(const msl_job *job, const msl_field *field, int object) {
  lua_State *L = job->L;
  if (!field->get) return msl_get_field(job, field, object);
  msl_push_constant(job, field->get);
  lua_pushvalue(L, object);
  int status = lua_pcall(L, 1, 1, 0);
  if (status == LUA_ERRMEM) lua_error(L);
  if (status == 0) return lua_type(L, -1);
  lua_pop(L, 1);
  lua_pushnil(L);
  return LUA_TNIL;
}

bool msl_holds(const msl_job *job, int condition, int object) {
  msl_push_constant(job, condition);
  lua_pushvalue(job->L, object);
  lua_call(job->L, 1, 1);
  bool holds = lua_toboolean(job->L, -1);
  lua_pop(job->L, 1);
  return holds;
}

void msl_announce_plan(msl_job *job, msl_plan *plan) {
  if (!plan->announced || plan->last_job == job->serial) return;
  plan->last_job = job->serial;
  msl_push_session_hook(job, MSL_HOOK_USE);
  msl_push_constant(job, plan->source);
  lua_call(job->L, 2, 0);
}

bool msl_any_kept_members(const msl_job *job) {
  if (job->mode != MSL_MODE_LIVE) return false;
  msl_push_constant(job, MSL_KEPT_MEMBERS);
  lua_pushnil(job->L);
  bool any = lua_next(job->L, -2);
  lua_pop(job->L, any ? 3 : 1);
  return any;
}
