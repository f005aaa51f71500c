// One save, from a value to its text, its snapshot, or its error.
#include "bind/capture/save.h"

#include "bind/capture/queue.h"
#include "bind/capture/shapes.h"
#include "bind/objects/snapshot.h"
#include "bind/vm/request.h"
#include "bind/vm/result.h"
#include "core/format/format.h"

typedef enum { TEXT, PRETTY, DIFF, SNAPSHOT, CHECK } purpose;

// The text is at most about this many times as large as the snapshot, but for long keys.
enum { LIKELY_RATIO = 16, END_PADDING = 8 };

typedef struct {
  msl_capture capture;
  msl_kind *kind;
  purpose purpose;
  ms_formatting formatting;
  ms_json_place scanner;
  bool formatted;
} save;

// Where a small save keeps its arrays.
typedef struct {
  uint8_t cells[1024];
  char text[1024];
  ms_node nodes[12];
  msl_seen seen[12];
  uint32_t queue[12];
  ms_shape shapes[8];
  uint64_t known_shapes[16];
  const char *keys[32];
} small_room;

// A capture that fails leaves a row unfinished, and this is then where its next cell would be.
static bool end_snapshot(ms_snapshot *snapshot) {
  void *end = ms_buffer_extend(&snapshot->cells, END_PADDING);
  return end && memset(end, MS_CELL_ERROR, END_PADDING);
}

static void free_bookkeeping(msl_capture *capture) {
  ms_buffer_free(&capture->seen);
  ms_buffer_free(&capture->queue);
  ms_buffer_free(&capture->waiting);
  ms_buffer_free(&capture->awaited);
  ms_buffer_free(&capture->fingerprints);
  ms_buffer_free(&capture->misspellings);
  ms_buffer_free(&capture->field_notes);
  ms_buffer_free(&capture->components);
  ms_address_map_free(&capture->addresses);
  msl_free_shapes(&capture->shapes);
  capture->addresses.pages = NULL;
  capture->shapes.buckets = NULL;
}

static void push_error_value(const save *task, uint32_t node) {
  msl_push_kept(&task->capture.job, msl_node(&task->capture, node)->live_id);
}

static void format(save *task) {
  msl_job *job = &task->capture.job;
  task->formatted = true;
  if (ms_format(&task->formatting, &task->capture.snapshot, &job->error)) return;
  if (!task->formatting.met_error) msl_raise(job);
  // It raises, saying what is wrong with the value and how to mend it.
  msl_push_constant(job, MSL_HOOK_EXPLAIN);
  push_error_value(task, task->formatting.stop.node);
  lua_call(job->L, 1, 0);
}

static ms_json_place scanner_for(const save *task, ms_format_stop stop) {
  return (ms_json_place){.text = task->formatting.text.data ? task->formatting.text.data : "",
                         .from = stop.chunk,
                         .markers = task->capture.job.mode != MSL_MODE_JSON};
}

// Pushes { value, path, value, path... } for all that cannot be stored.
static void push_errors(save *task, ms_json_place *scanner) {
  lua_State *L = task->capture.job.L;
  const ms_buffer *passed = &task->formatting.passed;
  lua_newtable(L);
  for (size_t i = 0; i < MS_COUNT(ms_format_stop, *passed); i++) {
    ms_format_stop stop = MS_ARRAY(ms_format_stop, *passed)[i];
    if (!scanner->text || scanner->from != stop.chunk) {
      ms_json_place_free(scanner);
      *scanner = scanner_for(task, stop);
    }
    msl_place place;
    msl_find_place(scanner, stop.offset, stop.chunk > 0, &place);
    push_error_value(task, stop.node);
    msl_rawseti(L, -2, 2 * i + 1);
    lua_pushstring(L, place.path);
    msl_rawseti(L, -2, 2 * i + 2);
  }
}

static void push_snapshot(save *task) {
  lua_State *L = task->capture.job.L;
  ms_snapshot *own = &task->capture.snapshot;
  *msl_push_snapshot(L, MSL_CONSTANTS) = *own;
  *own = (ms_snapshot){0};
}

// So that a background save fails at once wherever that can be foreseen.
static bool may_not_print(const save *task) {
  const msl_runner *runner = task->capture.job.runner;
  return task->capture.may_not_print || runner->max_depth < MS_MAX_FILE_NESTING ||
         task->capture.snapshot.cells.size > runner->max_bytes / LIKELY_RATIO;
}

// Lua then makes overrides of the text, and writes those for the purpose.
static bool has_templates(const msl_capture *capture) {
  lua_State *L = capture->job.L;
  return capture->snapshot.scenes && lua_istable(L, MSL_SESSION) &&
         msl_request_flag(L, MSL_SESSION, "has_templates");
}

static void run(void *argument) {
  save *task = argument;
  msl_capture *capture = &task->capture;
  msl_capture_all(capture, task->kind);
  free_bookkeeping(capture);
  if (!end_snapshot(&capture->snapshot)) msl_raise_memory(&capture->job);
  if (has_templates(capture)) {
    task->purpose = TEXT;
    task->formatting.pretty = false;
  }
  if (task->purpose != SNAPSHOT || may_not_print(task)) format(task);
  if (task->formatting.signs && lua_istable(capture->job.L, MSL_SESSION)) {
    lua_pushboolean(capture->job.L, true);
    lua_setfield(capture->job.L, MSL_SESSION, "signs");
  }
  if (task->purpose == CHECK) {
    push_errors(task, &task->scanner);
  } else if (!task->formatted) {
    push_snapshot(task);
  } else {
    ms_snapshot_free(&capture->snapshot);
    lua_pushlstring(capture->job.L, task->formatting.text.data, task->formatting.text.size);
  }
}

// The place of an error is worked out from the text that leads up to it.
static void find_error(save *task, int status, msl_place *place) {
  ms_snapshot *snapshot = &task->capture.snapshot;
  ms_error other;
  if (status == LUA_ERRMEM || task->capture.job.out_of_memory) return;
  if (!task->formatted && snapshot->cells.size) {
    task->formatting.passes_unconverted = true;
    if (!end_snapshot(snapshot) || ms_format(&task->formatting, snapshot, &other)) return;
    if (!task->formatting.met_error) return;
  }
  task->scanner = scanner_for(task, task->formatting.stop);
  msl_find_place(&task->scanner, task->formatting.stop.offset, task->formatting.stop.chunk > 0,
                 place);
  place->line = 0;
}

// The plan whose `write` or getters may have given what failed the save, or NULL.
static const msl_plan *suspect(const save *task) {
  const ms_node *owner = task->formatting.met_error ? task->formatting.stop.owner : NULL;
  const msl_plan *plan = owner ? msl_plan_of_node(owner) : NULL;
  if (task->capture.part) plan = task->capture.part; // its object is not yet fit to format
  return plan && (plan->form == MSL_PLAN_FUNCTIONS || plan->has_getters) ? plan : NULL;
}

static int fail(const save *task, int status, const msl_place *place, const msl_plan *plan) {
  const msl_job *job = &task->capture.job;
  msl_return_error(job, status, place);
  if (!plan) return 2;
  msl_push_constant(job, plan->source);
  lua_setfield(job->L, -2, "suspect");
  return 2;
}

static void lend_room(save *task, small_room *room) {
  msl_capture *capture = &task->capture;
  capture->seen = MS_BUFFER_IN(room->seen);
  capture->queue = MS_BUFFER_IN(room->queue);
  capture->shapes.known = MS_BUFFER_IN(room->known_shapes);
  capture->shapes.addresses = MS_BUFFER_IN(room->keys);
  if (task->purpose == SNAPSHOT) return;
  capture->snapshot.cells = MS_BUFFER_IN(room->cells);
  capture->snapshot.nodes = MS_BUFFER_IN(room->nodes);
  capture->snapshot.shapes = MS_BUFFER_IN(room->shapes);
  task->formatting.text = MS_BUFFER_IN(room->text);
}

// native.write(runner, session, value, mode, kind, purpose) -> result, format | nil, error
static int write_value(lua_State *L) {
  enum { KIND = 5, PURPOSE };
  static const char *const purposes[] = {"text", "pretty", "diff", "snapshot", "check", NULL};
  small_room room;
  lua_settop(L, PURPOSE);
  save task = {.kind = lua_touserdata(L, KIND),
               .purpose = lua_isnil(L, PURPOSE)
                              ? TEXT
                              : (purpose)luaL_checkoption(L, PURPOSE, NULL, purposes)};
  msl_capture *capture = &task.capture;
  msl_start_job(&capture->job, L);
  capture->snapshot.json = capture->job.mode == MSL_MODE_JSON;
  capture->snapshot.for_diff = task.purpose == DIFF;
  capture->checking = task.formatting.passes_unconverted = task.purpose == CHECK;
  task.formatting.max_bytes = capture->job.runner->max_bytes;
  task.formatting.max_depth = capture->job.runner->max_depth;
  task.formatting.pretty = task.purpose == PRETTY;
  lend_room(&task, &room);
  int status = msl_protect(&capture->job, run, &task);
  msl_place place;
  place.path[0] = '\0';
  if (status != 0) find_error(&task, status, &place);
  const msl_plan *plan = status != 0 ? suspect(&task) : NULL;
  free_bookkeeping(capture);
  ms_snapshot_free(&capture->snapshot);
  ms_formatting_free(&task.formatting);
  ms_json_place_free(&task.scanner);
  if (status != 0) return fail(&task, status, &place, plan);
  lua_pushinteger(L, task.formatting.number);
  msl_end_job(&capture->job);
  return 2;
}

void msl_open_saving(lua_State *L) {
  lua_pushcfunction(L, write_value);
  lua_setfield(L, -2, "write");
}
