#include "bind/lib/tasks.h"

#include "bind/lib/envelope.h"
#include "bind/lib/host_folder.h"
#include "bind/objects/snapshot.h"
#include "bind/vm/request.h"
#include "bind/vm/result.h"
#include "core/queue.h"
#include "core/untold.h"

// Its address is the queue's key in the registry. The queue's user value maps each task that is
// under way to its request, which keeps alive the strings that the thread reads. A task that has
// failed stays in it until the game is told.
static const char queue_key = 0;

static ms_task_kind read_kind(lua_State *L, int request) {
  static const char *const kinds[] = {[MS_TASK_SAVE] = "save",
                                      [MS_TASK_RESTORE] = "restore",
                                      [MS_TASK_REPLACE] = "replace",
                                      [MS_TASK_REMOVE] = "remove",
                                      NULL};
  lua_getfield(L, request, "kind");
  int kind = luaL_checkoption(L, -1, NULL, kinds);
  lua_pop(L, 1);
  return (ms_task_kind)kind;
}

static ms_task read_task(lua_State *L, int request) {
  size_t max_bytes = msl_request_count(L, request, "max_bytes", MS_DEFAULT_MAX_BYTES);
  size_t version = msl_request_count(L, request, "version", 0);
  ms_task_kind kind = read_kind(L, request);
  ms_key key = msl_request_key(L, request);
  ms_span salt = msl_request_span(L, request, "salt");
  return (ms_task){
      .kind = kind,
      .dir = msl_request_span(L, request, "dir").at,
      .slot = {.name = msl_request_span(L, request, "name").at,
               .backups = msl_request_count(L, request, "backups", 0),
               .reader = {version, msl_request_flag(L, request, "accept_plain"), key},
               .sighting = msl_request_userdata(L, request, "sighting"),
               .conceals = kind == MS_TASK_SAVE && key.text.at,
               .salt = salt,
               .lossy = msl_request_flag(L, request, "lossy"),
               .lossy_backup = msl_request_span(L, request, "lossy_backup").at,
               // A save made under a higher limit still gets its backup.
               .max_bytes = max_bytes > MS_DEFAULT_MAX_BYTES ? max_bytes : MS_DEFAULT_MAX_BYTES},
      .contents = {.version = version,
                   .type = msl_request_span(L, request, "type"),
                   .meta = msl_request_span(L, request, "meta"),
                   .uses = msl_request_span(L, request, "uses"),
                   .data = msl_request_span(L, request, "data"),
                   .key = key,
                   .salt = salt,
                   .compress = msl_request_flag(L, request, "compress"),
                   .pretty = msl_request_flag(L, request, "pretty"),
                   .format = (int)msl_request_count(L, request, "format", 1),
                   .max_bytes = max_bytes},
      .signs = msl_request_flag(L, request, "signs"),
      .max_depth = msl_request_count(L, request, "max_depth", MS_DEFAULT_MAX_DEPTH),
  };
}

// Comes last, when nothing can raise before the task runs.
static void take_snapshot(ms_task *task, ms_snapshot *snapshot) {
  if (!snapshot) return;
  task->snapshot = *snapshot;
  *snapshot = (ms_snapshot){0};
}

static ms_snapshot *snapshot_of(lua_State *L, int request) {
  lua_getfield(L, request, "data");
  ms_snapshot *snapshot = msl_to_snapshot(L, -1);
  lua_pop(L, 1);
  return snapshot;
}

static int push_outcome(lua_State *L, const ms_task *task) {
  if (task->error.code != MS_OK) return msl_failure_from(L, &task->error);
  const ms_store_notices *notices = &task->notices;
  lua_pushboolean(L, true);
  if (!notices->changed.code && !notices->exposed.code) return 1;
  lua_newtable(L);
  if (notices->changed.code) {
    lua_pushstring(L, notices->changed.message);
    lua_rawseti(L, -2, 1);
  }
  if (notices->exposed.code) {
    lua_pushfstring(L, "a copy of the slot could not be encrypted: %s", notices->exposed.message);
    lua_rawseti(L, -2, notices->changed.code ? 2 : 1);
  }
  return 2;
}

// The task that this one has interrupted may have temporary files.
static bool is_never_alone(ms_folder *folder) {
  (void)folder;
  return false;
}

static int run_task(lua_State *L) {
  ms_task task = read_task(L, 1);
  ms_folder *folder = lua_istable(L, 2) ? msl_push_host_folder(L, 2, task.dir) : NULL;
  if (folder && msl_request_flag(L, 1, "is_nested")) folder->is_alone = is_never_alone;
  take_snapshot(&task, snapshot_of(L, 1));
  ms_task_run(&task, folder);
  return push_outcome(L, &task);
}

static ms_queue *get_queue(lua_State *L) {
  msl_rawgetp(L, LUA_REGISTRYINDEX, &queue_key);
  ms_queue *queue = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return queue;
}

// Pops a request, or nil to let go of one.
static void anchor(lua_State *L, int task) {
  msl_rawgetp(L, LUA_REGISTRYINDEX, &queue_key);
  msl_getuservalue(L, -1);
  lua_pushvalue(L, task);
  lua_pushvalue(L, -4);
  lua_rawset(L, -3);
  lua_pop(L, 3);
}

static int start_task(lua_State *L) {
  lua_settop(L, 1);
  ms_task *task = lua_newuserdata(L, sizeof *task);
  *task = read_task(L, 1);
  ms_snapshot *snapshot = snapshot_of(L, 1);
  const char *failure = msl_request_span(L, 1, "failure").at;
  ms_queue *queue = get_queue(L);
  lua_pushvalue(L, 1);
  anchor(L, 2);
  if (failure) {
    task->done = !ms_fail(&task->error, MS_IO_ERROR, 0, "%s", failure);
  } else {
    take_snapshot(task, snapshot);
    ms_queue_add(queue, task);
  }
  ms_untold_add(task, queue);
  if (queue->closed) ms_untold_report(queue); // no later finalizer would
  return 1;
}

static int release_task(lua_State *L) {
  ms_untold_remove(lua_touserdata(L, 1));
  lua_pushnil(L);
  anchor(L, 1);
  return 0;
}

static int finish_task(lua_State *L) {
  luaL_checktype(L, 1, LUA_TUSERDATA);
  const ms_task *task = lua_touserdata(L, 1);
  if (!ms_queue_is_done(get_queue(L), task, lua_toboolean(L, 2))) {
    lua_pushboolean(L, false);
    return 1;
  }
  if (task->error.code == MS_OK) release_task(L);
  return push_outcome(L, task);
}

// Its user value is its request. It is not anchored as a change is, since a load may be dropped.
typedef struct {
  ms_opening opening; // first, for those that take the userdata as that
  ms_task task;
  bool is_queued;
} opening_task;

static const char OPENING[] = "moonstow.opening";

static int collect_opening(lua_State *L) {
  opening_task *own = lua_touserdata(L, 1);
  if (own->is_queued) ms_queue_is_done(get_queue(L), &own->task, true);
  own->is_queued = false;
  ms_opening_free(&own->opening);
  return 0;
}

static int start_opening(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  opening_task *own = msl_push_owner(L, sizeof *own, OPENING, collect_opening);
  lua_pushvalue(L, 1);
  msl_setuservalue(L, -2);
  ms_span bytes = msl_request_span(L, 1, "data");
  own->opening = (ms_opening){
      .path = msl_request_span(L, 1, "path").at,
      .dir = msl_request_span(L, 1, "dir").at,
      .key = msl_request_key(L, 1),
      .limits = {.max_bytes = msl_request_count(L, 1, "max_bytes", MS_DEFAULT_MAX_BYTES),
                 .max_depth = msl_request_count(L, 1, "max_depth", MS_DEFAULT_MAX_DEPTH)},
      .file = bytes.at ? ms_borrow(bytes) : (ms_buffer){0},
  };
  own->task = (ms_task){.kind = MS_TASK_OPEN, .opening = &own->opening};
  own->is_queued = own->opening.path || bytes.at;
  if (own->is_queued) ms_queue_add(get_queue(L), &own->task);
  return 1;
}

static int is_opened(lua_State *L) {
  const opening_task *own = luaL_checkudata(L, 1, OPENING);
  bool waits = lua_toboolean(L, 2);
  lua_pushboolean(L, !own->is_queued || ms_queue_is_done(get_queue(L), &own->task, waits));
  return 1;
}

static int is_foreign(lua_State *L) {
  ms_span bytes;
  bytes.at = luaL_checklstring(L, 1, &bytes.size);
  ms_verdict verdict;
  ms_error error;
  if (!ms_judge(&verdict, bytes, &(ms_reader){0}, &error)) return msl_failure_from(L, &error);
  lua_pushboolean(L, verdict.origin == MS_ORIGIN_FOREIGN);
  return 1;
}

static int new_sighting(lua_State *L) {
  ms_span bytes = {0};
  bytes.at = lua_tolstring(L, 1, &bytes.size);
  ms_sighting *sighting = lua_newuserdata(L, sizeof *sighting);
  *sighting = bytes.at ? ms_sighting_of(bytes) : (ms_sighting){0};
  return 1;
}

static int close_queue(lua_State *L) {
  ms_queue_close(lua_touserdata(L, 1));
  ms_untold_report(lua_touserdata(L, 1));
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

void msl_open_tasks(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"run_task", run_task},
      {"start_task", start_task},
      {"finish_task", finish_task},
      {"start_opening", start_opening},
      {"is_opened", is_opened},
      {"is_foreign", is_foreign},
      {"sighting", new_sighting},
      {"release_task", release_task},
      {NULL, NULL},
  };
  if (!get_queue(L)) make_queue(L);
  msl_setfuncs(L, functions);
}
