#include "bind/apply/load.h"

#include "bind/apply/context.h"
#include "bind/apply/data.h"
#include "bind/apply/errors.h"
#include "bind/apply/match.h"
#include "bind/apply/members.h"
#include "bind/apply/names.h"
#include "bind/apply/supplied.h"
#include "bind/apply/text.h"
#include "bind/apply/unknown.h"
#include "bind/apply/usual.h"
#include "bind/apply/values.h"
#include "bind/vm/request.h"

static void read_options(msl_task *task) {
  msl_load *load = &task->load;
  lua_State *L = load->job.L;
  load->manner.strict = true;
  if (lua_isnil(L, MSL_SESSION)) return;
  load->manner.strict = msl_request_flag(L, MSL_SESSION, "strict");
  if (msl_request_flag(L, MSL_SESSION, "merge"))
    load->merge = msl_request_span(L, MSL_SESSION, "merge").at ? MSL_MERGE_DEEP : MSL_MERGE_TOP;
  ms_span unknown = msl_request_span(L, MSL_SESSION, "unknown");
  if (unknown.at) load->manner.unknown = *unknown.at == 'k' ? MSL_UNKNOWN_KEEP : MSL_UNKNOWN_FAIL;
  task->from = msl_request_count(L, MSL_SESSION, "from", 0);
}

static bool has_target(const msl_load *load) {
  return !lua_isnil(load->job.L, MSL_ROOT);
}

static bool has_live_marker(const msl_load *load, ms_value_origin origin) {
  for (ms_marker_set rest = load->index.markers; rest; rest &= rest - 1) {
    const ms_marker_rule *rule = &ms_marker_rules[ms_trailing_zeros(rest)];
    if (rule->live && rule->origin == origin) return true;
  }
  return false;
}

// Fills the session's set of the text's markers, if it has one, which spares Lua a search for each.
static void tell_markers(const msl_load *load) {
  lua_State *L = load->job.L;
  bool is_wanted = msl_getfield(L, MSL_SESSION, "markers") == LUA_TTABLE;
  for (ms_marker_set rest = load->index.markers; is_wanted && rest; rest &= rest - 1) {
    lua_pushboolean(L, true);
    lua_setfield(L, -2, ms_marker_rules[ms_trailing_zeros(rest)].name);
  }
  lua_pop(L, 1);
}

// ---- The phases

// A load has two passes where it is sliced, so that the game sees no change before the last slice,
// and where it fills anchors, so that their order does not matter. A diff or a deep merge changes
// live objects all through, and so has nothing for the first.
static void plan_passes(msl_task *task) {
  msl_load *load = &task->load;
  lua_State *L = load->job.L;
  if (load->index.markers & MS_MARKER_BIT(MS_MARKER_PREFABS)) msl_apply_prefabs(load, task->kind);
  if (msl_request_flag(L, MSL_SESSION, "may_be_outdated"))
    msl_migrate(load, task->kind, task->relaxed);
  bool has_anchors = has_live_marker(load, MS_FROM_PROGRAM);
  bool fills_live = has_anchors || has_target(load);
  load->has_kept = msl_any_kept_members(&load->job);
  load->has_scene = task->kind && task->kind->id == MSL_KIND_TYPE &&
                    msl_plan_of_kind(&load->job, task->kind)->form == MSL_PLAN_SCENE;
  if (load->index.words.size && (fills_live || task->is_sliced)) msl_prepare_matching(load);
  bool reaches_live =
      fills_live || (task->is_sliced && msl_request_flag(L, MSL_SESSION, "has_scenes"));
  bool patches =
      load->merge == MSL_MERGE_DEEP || load->index.markers & MS_MARKER_BIT(MS_MARKER_DIFF);
  load->in_first_pass = reaches_live && !patches && (task->is_sliced || has_anchors);
  load->may_promise = !reaches_live && !task->kind && msl_has_only_tables(load);
  task->phase = load->in_first_pass || !reaches_live ? MSL_PHASE_MATCHING : MSL_PHASE_FILLING;
}

static bool matches_target(msl_task *task) {
  msl_load *load = &task->load;
  bool is_scene = task->kind && task->kind->plan && task->kind->plan->form == MSL_PLAN_SCENE;
  return load->matching.is_wanted && has_target(load) && !is_scene && !msl_targets_anchor(load);
}

static msl_result read_root(msl_task *task) {
  msl_load *load = &task->load;
  ms_json_node *root = msl_root_of(load, false);
  return has_target(load) ? msl_read_into(load, task->kind, root, MSL_ROOT)
                          : msl_read(load, task->kind, root, 0);
}

// With no live value to keep, a root of the wrong kind fails even a tolerant load.
static void take_root(msl_task *task, msl_result result) {
  msl_load *load = &task->load;
  lua_State *L = load->job.L;
  if (has_target(load)) {
    lua_pushvalue(L, MSL_ROOT);
  } else if (result != MSL_PUSHED || lua_isnil(L, -1)) {
    msl_raise_last_warning(load);
    msl_fail_at(load, MS_FIELD_MAP_FAILED, msl_root_of(load, false),
                "this refers to nothing that exists");
  }
  task->result = msl_keep_top(&load->job);
  lua_settop(L, MSL_FRAME);
}

// False if the slice of time is over.
static bool build(msl_task *task) {
  msl_load *load = &task->load;
  task->loop.may_pause = true;
  msl_result result = task->loop.top ? MSL_NOTHING : read_root(task);
  if (!msl_is_result(result)) result = msl_run(load, &task->loop, result);
  if (result == MSL_PAUSED) return false;
  if (result != MSL_LEFT) take_root(task, result);
  return true;
}

// A place that is skipped, as by `apply_if` or for its missing key, can be the only way to an
// unfinished object that others refer to.
static void finish_shared_objects(msl_load *load) {
  for (size_t i = 0; i < MS_COUNT(msl_record, load->records); i++) {
    const msl_record *record = MS_ARRAY(msl_record, load->records) + i;
    bool is_due = record->progress == MSL_UNFINISHED || record->progress == MSL_PROMISED;
    if (!is_due || !record->value || record->attached || !(record->node->flags & MS_INDEX_HAS_ID))
      continue;
    (void)msl_run_now(load, msl_read(load, NULL, record->node, 0));
    lua_settop(load->job.L, MSL_FRAME);
  }
}

static void fill(msl_task *task) {
  msl_load *load = &task->load;
  bool follows_first_pass = load->in_first_pass;
  load->in_first_pass = false;
  load->deadline = 0;
  msl_refuel(load, true);
  if (follows_first_pass) msl_forget_matches(load);
  if (follows_first_pass) load->has_kept = msl_any_kept_members(&load->job);
  if (!task->result) {
    msl_match_anchors(load);
    if (matches_target(task)) msl_match(load, msl_root_of(load, false), MSL_ROOT);
    take_root(task, msl_run_now(load, read_root(task)));
  }
  if (follows_first_pass || load->may_promise) finish_shared_objects(load);
  msl_fill_placeholders(load);
  msl_fill_kept_anchors(load);
  if (load->waiting) msl_fail_for_loop(load, load->awaited);
  msl_reassign_anchors(load);
}

static void call_session_hook(msl_load *load, msl_constant hook) {
  msl_push_session_hook(&load->job, hook);
  lua_call(load->job.L, 1, 0);
}

static void settle_and_commit(msl_task *task) {
  msl_load *load = &task->load;
  load->offset = load->scanner.from;
  if (has_live_marker(load, MS_FROM_PROGRAM) || load->assignments.size) {
    msl_push_session_hook(&load->job, MSL_HOOK_OPEN_JOURNAL);
    lua_call(load->job.L, 1, 1);
    msl_log_call(&load->job, &load->undo);
  }
  call_session_hook(load, MSL_HOOK_SETTLE);
  msl_link_unknown_data(load);
  msl_place_ignored(load);
  msl_place_warnings(load);
  // From here on nothing is undone, and a getter in `after_load` can only warn.
  task->phase = MSL_PHASE_COMMITTED;
  load->manner.strict = false;
  msl_announce_structs(&load->job, &load->undo);
  load->undo.steps.size = 0;
  call_session_hook(load, MSL_HOOK_COMMIT);
  msl_place_warnings(load);
}

typedef struct {
  msl_task *task;
  bool to_the_end, is_over;
} slice;

// Returns false if the slice of time is over.
static bool prepare(msl_task *task) {
  msl_load *load = &task->load;
  if (task->phase == MSL_PHASE_PLANNING) {
    plan_passes(task);
    bool matches = task->phase == MSL_PHASE_MATCHING && matches_target(task);
    msl_start_match(load, msl_root_of(load, false), matches ? MSL_ROOT : 0);
    if (msl_is_due(load)) return false;
  }
  if (task->phase == MSL_PHASE_MATCHING && !msl_go_on_matching(load)) return false;
  if (task->phase == MSL_PHASE_MATCHING) task->phase = MSL_PHASE_BUILDING;
  if (task->phase == MSL_PHASE_BUILDING && !build(task)) return false;
  task->phase = MSL_PHASE_FILLING;
  return true;
}

static void run(void *argument) {
  slice *own = argument;
  msl_task *task = own->task;
  msl_load *load = &task->load;
  bool was_ready = task->phase == MSL_PHASE_FILLING;
  msl_need_stack(&load->job);
  if (task->phase == MSL_PHASE_PARSING) {
    read_options(task);
    task->text.bytes ? msl_parse(load, task->text, task->from, task->relaxed)
                     : msl_start_tape(load, task->from);
    task->phase = MSL_PHASE_PLANNING;
  }
  if (load->job.mode != MSL_MODE_LIVE) {
    lua_State *L = load->job.L;
    load->keeps_digits =
        !lua_isnil(L, MSL_SESSION) && msl_request_flag(L, MSL_SESSION, "keeps_digits");
    if (!lua_isnil(L, MSL_SESSION)) tell_markers(load);
    bool is_json = load->job.mode == MSL_MODE_JSON;
    msl_push_data_as(load, is_json ? ms_json_root(&load->tape) : msl_root_of(load, true),
                     is_json ? MSL_AS_JSON : MSL_AS_DATA);
    own->is_over = true;
    return;
  }
  // The last slice starts afresh, since it cannot pause.
  if (!prepare(task) || !(own->to_the_end || was_ready)) {
    lua_pushnil(load->job.L);
    return;
  }
  fill(task);
  settle_and_commit(task);
  msl_push_kept(&load->job, task->result);
  own->is_over = true;
}

// ---- The end

void msl_free_load(msl_load *load) {
  ms_buffer *buffers[] = {&load->matching.scenes,
                          &load->members,
                          &load->components,
                          &load->assignments,
                          &load->warnings,
                          &load->ignored,
                          &load->added,
                          &load->bytes,
                          &load->unfilled,
                          &load->given,
                          NULL};
  if (load->box) *load->box = NULL;
  load->box = NULL;
  msl_free_text(load);
  msl_free_frames(load);
  for (ms_buffer **buffer = buffers; *buffer; buffer++) ms_buffer_free(*buffer);
  for (int round = 0; round < MSL_MATCH_ROUNDS; round++)
    ms_buffer_free(&load->matching.rounds[round]);
  msl_free_undo(&load->undo);
}

static int fail(msl_task *task, int status) {
  msl_load *load = &task->load;
  lua_State *L = load->job.L;
  size_t offset = load->job.error.offset;
  bool needs_relaxing = task->phase == MSL_PHASE_PARSING && load->tape.needs_relaxing;
  if (!msl_raised_own_error(&load->job) || offset > load->tape.size) offset = load->offset;
  // A hook that works through many objects says which it was at.
  if (!lua_isnil(L, MSL_SESSION)) {
    msl_push_constant(&load->job, MSL_KEY_OFFSET);
    if (msl_rawget(L, MSL_SESSION) == LUA_TNUMBER) offset = (size_t)lua_tointeger(L, -1);
    lua_pop(L, 1);
  }
  msl_place place;
  msl_find_place(&load->scanner, offset, false, &place);
  // Whatever memory the game's functions need in a rollback is more likely to be there without the
  // tape.
  if (load->box) *load->box = NULL;
  msl_free_text(load);
  msl_roll_back(&load->job, &load->undo, 0);
  msl_free_load(load);
  msl_return_error(&load->job, status, &place);
  lua_pushboolean(L, needs_relaxing);
  lua_setfield(L, -2, "needs_relaxing");
  return 2;
}

int msl_advance(msl_task *task, bool to_the_end) {
  msl_load *load = &task->load;
  slice own = {task, to_the_end, false};
  int status = msl_protect(&load->job, run, &own);
  if (status == 0 && !own.is_over) return 0;
  if (status != 0 && task->phase != MSL_PHASE_COMMITTED) return fail(task, status);
  msl_free_load(load);
  if (status != 0) {
    msl_push_kept(&load->job, task->result);
    lua_insert(load->job.L, -2);
  }
  msl_end_job(&load->job);
  return status == 0 ? 1 : 2;
}

// native.read(runner, session, target, mode, kind, text, relaxed)
//   -> value | value, what was raised once it was too late to undo the load | nil, error
static int read_text(lua_State *L) {
  enum { KIND = 5, TEXT, RELAXED };
  msl_member_place members[16];
  msl_frame frames[4];
  lua_settop(L, RELAXED);
  msl_task task = {
      .load = {.members = MS_BUFFER_IN(members), .fuel = INT64_MAX},
      .kind = lua_touserdata(L, KIND),
      .relaxed = lua_toboolean(L, RELAXED),
  };
  task.text.bytes = luaL_checklstring(L, TEXT, &task.text.size);
  msl_add_frames(&task.load, frames, sizeof frames / sizeof *frames);
  msl_start_job(&task.load.job, L);
  return msl_advance(&task, true);
}

void msl_open_loading(lua_State *L) {
  lua_pushcfunction(L, read_text);
  lua_setfield(L, -2, "read");
  msl_open_context_functions(L);
  msl_open_texts(L);
}
