#include "bind/jobs.h"

#include "bind/host_folder.h"
#include "bind/request.h"
#include "bind/result.h"
#include "core/queue.h"

// Its address is the queue's key in the registry. The queue's user value maps each job that is
// under way to its request, which keeps alive the strings that the thread reads.
static const char queue_key = 0;

static ms_job_kind read_kind(lua_State *L, int request) {
  static const char *const kinds[] = {
      [MS_JOB_SAVE] = "save", [MS_JOB_REPLACE] = "replace", [MS_JOB_REMOVE] = "remove", NULL};
  lua_getfield(L, request, "kind");
  int kind = luaL_checkoption(L, -1, NULL, kinds);
  lua_pop(L, 1);
  return (ms_job_kind)kind;
}

static ms_job read_job(lua_State *L, int request) {
  size_t max_bytes = msl_request_count(L, request, "max_bytes", MS_DEFAULT_MAX_BYTES);
  return (ms_job){
      .kind = read_kind(L, request),
      .dir = msl_request_span(L, request, "dir").at,
      .slot = {.name = msl_request_span(L, request, "name").at,
               .backups = msl_request_count(L, request, "backups", 0),
               .accept_plain = msl_request_flag(L, request, "accept_plain"),
               // A save made under a higher limit still gets its backup.
               .max_bytes = max_bytes > MS_DEFAULT_MAX_BYTES ? max_bytes : MS_DEFAULT_MAX_BYTES},
      .contents = {.version = msl_request_count(L, request, "version", 0),
                   .type = msl_request_span(L, request, "type"),
                   .meta = msl_request_span(L, request, "meta"),
                   .data = msl_request_span(L, request, "data"),
                   .key = msl_request_span(L, request, "key"),
                   .compress = msl_request_flag(L, request, "compress"),
                   .pretty = msl_request_flag(L, request, "pretty"),
                   .max_bytes = max_bytes},
  };
}

static int push_outcome(lua_State *L, const ms_job *job) {
  if (job->error.code != MS_OK) return msl_failure_from(L, &job->error);
  lua_pushboolean(L, true);
  return 1;
}

static int run_job(lua_State *L) {
  ms_job job = read_job(L, 1);
  ms_job_run(&job, lua_istable(L, 2) ? msl_push_host_folder(L, 2, job.dir) : NULL);
  return push_outcome(L, &job);
}

static ms_queue *get_queue(lua_State *L) {
  msl_rawgetp(L, LUA_REGISTRYINDEX, &queue_key);
  ms_queue *queue = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return queue;
}

// Pops a request, or nil to let go of one.
static void anchor(lua_State *L, int job) {
  msl_rawgetp(L, LUA_REGISTRYINDEX, &queue_key);
  msl_getuservalue(L, -1);
  lua_pushvalue(L, job);
  lua_pushvalue(L, -4);
  lua_rawset(L, -3);
  lua_pop(L, 3);
}

static int start_job(lua_State *L) {
  lua_settop(L, 1);
  ms_job *job = lua_newuserdata(L, sizeof *job);
  *job = read_job(L, 1);
  lua_pushvalue(L, 1);
  anchor(L, 2);
  ms_queue_add(get_queue(L), job);
  return 1;
}

static int finish_job(lua_State *L) {
  luaL_checktype(L, 1, LUA_TUSERDATA);
  const ms_job *job = lua_touserdata(L, 1);
  if (!ms_queue_is_done(get_queue(L), job, lua_toboolean(L, 2))) {
    lua_pushboolean(L, false);
    return 1;
  }
  lua_pushnil(L);
  anchor(L, 1);
  return push_outcome(L, job);
}

static int close_queue(lua_State *L) {
  ms_queue_close(lua_touserdata(L, 1));
  return 0;
}

// A closing state runs finalizers newest first, and frees memory only after the last. So the thread
// ends before this module is unloaded, and before any string that it reads is gone.
static void make_queue(lua_State *L) {
  ms_queue *queue = lua_newuserdata(L, sizeof *queue);
  *queue = (ms_queue){0};
  lua_newtable(L);
  msl_setuservalue(L, -2);
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, close_queue);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  msl_rawsetp(L, LUA_REGISTRYINDEX, &queue_key);
}

void msl_open_jobs(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"run_job", run_job},
      {"start_job", start_job},
      {"finish_job", finish_job},
      {NULL, NULL},
  };
  if (!get_queue(L)) make_queue(L);
  msl_setfuncs(L, functions);
}
