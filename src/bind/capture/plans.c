#include "bind/capture/plans.h"

#include "bind/capture/misfits.h"
#include "bind/capture/objects.h"
#include "bind/capture/scratch.h"
#include "bind/capture/sequence.h"
#include "bind/capture/simple.h"
#include "bind/capture/tables.h"
#include "bind/capture/values.h"
#include "bind/plan/value_plan.h"
#include "core/format/format.h"

void msl_count_nested(msl_capture *capture) {
  if (capture->setting.nested < MSL_SURELY_LOADABLE) capture->setting.nested++;
  if (capture->setting.nested == MSL_SURELY_LOADABLE) capture->may_not_print = true;
}

void msl_count_value(msl_capture *capture) {
  if (++capture->setting.values > MS_MAX_FILE_NESTING)
    msl_fail(&capture->job, MS_LIMIT_EXCEEDED, 0, "value types nest too deeply here");
}

static bool runs_code(msl_capture *capture, const msl_plan *plan, int object) {
  return plan->form == MSL_PLAN_FUNCTIONS || plan->form == MSL_PLAN_SCENE || plan->has_getters ||
         plan->filtered || plan->patches ||
         (plan->callbacks && msl_may_have_callbacks(&capture->job, object, MSL_KEY_ON_SERIALIZING));
}

// What a getter or `write` gave may change with the next call of one. So the tables that are
// queued from `first` on are visited at once, as far as that calls none.
static void hurry(msl_capture *capture, size_t first) {
  if (capture->hurrying || first == MS_COUNT(uint32_t, capture->queue)) return;
  lua_State *L = capture->job.L;
  int top = lua_gettop(L);
  msl_setting setting = capture->setting;
  size_t gap = msl_open_gap(capture);
  capture->hurrying = true;
  for (size_t i = first; i < MS_COUNT(uint32_t, capture->queue); i++) {
    uint32_t number = MS_ARRAY(uint32_t, capture->queue)[i];
    const msl_seen *seen = msl_seen_at(capture, number);
    if (seen->planned || seen->visited || seen->waited || msl_visit_directly(capture, number))
      continue;
    uint32_t node = msl_seen_at(capture, number)->node;
    msl_plan *plan = msl_open_seen(capture, number);
    if (plan && runs_code(capture, plan, top + 1)) {
      // If its row has begun, it has to be looked up again.
      ms_node *later = msl_node(capture, node);
      msl_seen_at(capture, number)->planned = !(later->flags & MS_NODE_MARKED);
      later->flags &= (uint16_t)~MS_NODE_MARKED;
      later->form = MS_FORM_PENDING;
      msl_seen_at(capture, number)->visited = false;
    } else if (plan) {
      msl_run_plan(capture, node, plan, top + 1);
    }
    lua_settop(L, top);
  }
  capture->hurrying = false;
  capture->setting = setting;
  msl_close_gap(capture, gap);
  msl_before_lua(capture);
}

// Stands where a function of the object at `holder` has just given something.
typedef struct {
  size_t queued;
  int holder;
  uint8_t fresh;
} freshness;

static freshness begin_fresh(msl_capture *capture, int holder) {
  freshness outer = {MS_COUNT(uint32_t, capture->queue), capture->holder, capture->setting.fresh};
  capture->holder = holder;
  capture->setting.fresh = MSL_FRESH_LEVELS;
  return outer;
}

static void end_fresh(msl_capture *capture, freshness outer) {
  hurry(capture, outer.queued);
  capture->holder = outer.holder;
  capture->setting.fresh = outer.fresh;
}

void msl_capture_now(msl_capture *capture, msl_plan *plan, int object) {
  uint32_t node = msl_add_node(capture, plan, MS_NODE_UNTRACKED);
  msl_setting setting = capture->setting;
  msl_node(capture, node)->form = MS_FORM_ERROR;
  msl_put(capture, ms_put_count, MS_CELL_NODE, node);
  size_t gap = msl_open_gap(capture);
  if (!plan->part) msl_count_value(capture);
  msl_need_stack(&capture->job);
  bool awaited = msl_begin_object(capture, plan, object);
  size_t first = MS_COUNT(uint32_t, capture->queue);
  const msl_plan *outer = capture->part;
  if (MS_UNLIKELY(plan->part)) capture->part = plan;
  msl_run_plan(capture, node, plan, object);
  capture->part = outer;
  if (awaited) hurry(capture, first);
  if (awaited) msl_end_object(capture, node);
  capture->setting = setting;
  msl_close_gap(capture, gap);
}

// A diff takes a member that is left out for nil, so it is told of one that may not be.
static ms_cell_tag withheld(msl_capture *capture, const msl_field *field, int object) {
  if (!capture->snapshot.for_diff) return MS_CELL_ABSENT;
  if (field->get) return MS_CELL_WITHHELD;
  bool is_nil = msl_try_field(&capture->job, field, object) == LUA_TNIL;
  lua_pop(capture->job.L, 1);
  return is_nil ? MS_CELL_ABSENT : MS_CELL_WITHHELD;
}

// Whether an enum, or the first of those in its lists and maps, is held as a number.
static bool holds_numbers(lua_State *L, const msl_kind *kind, int index) {
  enum { MOST_LOOKED_AT = 64 };
  if (!kind->of || !lua_istable(L, index)) return lua_type(L, index) == LUA_TNUMBER;
  int top = lua_gettop(L);
  bool holds = false;
  bool has_name = false;
  int left = MOST_LOOKED_AT;
  for (lua_pushnil(L); left-- && lua_checkstack(L, 4) && lua_next(L, index); lua_pop(L, 1)) {
    holds |= holds_numbers(L, kind->of, top + 2);
    has_name |= lua_type(L, top + 2) == LUA_TSTRING;
  }
  lua_settop(L, top);
  return holds && !has_name;
}

// The field's value is on top of the stack.
static void note_form(msl_capture *capture, const msl_plan *plan, const msl_field *field,
                      int type) {
  lua_State *L = capture->job.L;
  bool is_noted = type == LUA_TNIL
                      ? !field->optional
                      : field->numeric && holds_numbers(L, &field->kind, lua_gettop(L));
  if (!is_noted) return;
  ms_field_note note = {(uint32_t)(field - plan->fields),
                        type == LUA_TNIL ? MS_MARKER_NIL : MS_MARKER_NUMERIC};
  *(ms_field_note *)msl_append(&capture->job, &capture->field_notes, sizeof note) = note;
}

static void put_field_notes(msl_capture *capture, uint32_t node, size_t from) {
  ms_buffer *notes = &capture->field_notes;
  msl_put_note(capture, node, (notes->size - from) / sizeof(ms_field_note));
  msl_put_bytes(capture, notes->data + from, notes->size - from);
  notes->size = from;
}

// Returns whether the object lacks a field that may be misspelt.
static bool capture_field(msl_capture *capture, const msl_plan *plan, msl_field *field, int object,
                          const msl_handle *handle) {
  lua_State *L = capture->job.L;
  int type = LUA_TNIL;
  if (field->write_if && !msl_holds(&capture->job, field->write_if, object)) {
    ms_cell_tag tag = withheld(capture, field, object);
    msl_put(capture, ms_put_tag, tag);
    return false;
  }
  if (handle && field->member && !field->get) {
    if (msl_put_member(capture, field, handle) || msl_capture_member(capture, field, object))
      return false;
    msl_push_member(L, field->member, msl_instance(L, handle));
    type = lua_type(L, -1);
  } else {
    type = msl_get_field(&capture->job, field, object);
  }
  if (type == LUA_TNIL) {
    msl_put(capture, ms_put_tag, field->optional ? MS_CELL_NULL : MS_CELL_ABSENT);
  } else if (type == LUA_TTABLE && (field->get || !lua_istable(L, object))) {
    freshness outer = begin_fresh(capture, object);
    msl_capture_value(capture, &field->kind, lua_gettop(L), type);
    end_fresh(capture, outer);
  } else {
    msl_capture_value(capture, &field->kind, lua_gettop(L), type);
  }
  if (field->keeps_form && lua_istable(L, object)) note_form(capture, plan, field, type);
  lua_pop(L, 1);
  field->was_present |= type != LUA_TNIL;
  return field->misspelling && !field->was_present;
}

static void capture_fields(msl_capture *capture, uint32_t node, msl_plan *plan, int object) {
  lua_State *L = capture->job.L;
  const msl_handle *handle = plan->layout ? lua_touserdata(L, object) : NULL;
  bool direct = capture->job.runner->direct && !handle && lua_istable(L, object);
  const void *table = direct ? lua_topointer(L, object) : NULL;
  const msl_field *end = plan->fields + plan->count;
  bool in_doubt = false;
  size_t notes = capture->field_notes.size;
  msl_begin_row(capture, node, MS_FORM_FIELDS);
  for (msl_field *field = plan->fields; field < end; field++) {
    if (handle) field = msl_put_struct_fields(capture, field, end, handle);
    if (table) field = msl_put_table_fields(capture, field, end, table);
    if (field == end) break;
    in_doubt |= capture_field(capture, plan, field, object, handle);
  }
  if (capture->field_notes.size > notes) put_field_notes(capture, node, notes);
  if (MS_UNLIKELY(in_doubt) && lua_istable(L, object)) msl_note_misspellings(capture, plan, object);
}

static void capture_numbers(msl_capture *capture, uint32_t node, const msl_plan *plan, int object) {
  double numbers[MSL_MAX_VALUE_NUMBERS];
  int lacking = msl_get_numbers(&capture->job, plan, object, numbers);
  if (lacking >= 0) {
    msl_fail_capture(capture, "this %s has no number '%s'", plan->name.bytes,
                     plan->fields[lacking].stored.bytes);
  }
  msl_begin_row(capture, node, MS_FORM_FIELDS);
  msl_put_numbers(capture, plan, numbers, false, false);
}

static void capture_open(msl_capture *capture, uint32_t node, msl_plan *plan, int object) {
  lua_State *L = capture->job.L;
  if (msl_is_plain_instance(capture, plan, object)) {
    if (msl_cached_plan_of(&capture->job, object) == plan) msl_learn_class(capture, plan, object);
    msl_capture_table(capture, node, plan, object);
    return;
  }
  msl_push_constant(&capture->job, MSL_HOOK_OPEN_MEMBERS);
  msl_push_constant(&capture->job, plan->source);
  lua_pushvalue(L, object);
  lua_call(L, 2, 2);
  if (lua_toboolean(L, -1)) {
    msl_put_marker(capture, node, MS_MARKER_RAW);
    msl_put(capture, ms_put_tag, MS_CELL_TRUE);
  }
  msl_capture_table(capture, node, NULL, lua_gettop(L) - 1);
  lua_pop(L, 2);
}

// Whether `write` gave a table whose contents are the data, and not an object to convert in turn.
static bool gave_plain_table(const msl_capture *capture, int object, int data) {
  lua_State *L = capture->job.L;
  if (!lua_istable(L, data)) return false;
  const void *metatable = msl_metatable_of(L, data);
  return !metatable || metatable == capture->job.runner->list_mark || lua_rawequal(L, data, object);
}

static void capture_written(msl_capture *capture, uint32_t node, const msl_plan *plan, int object) {
  lua_State *L = capture->job.L;
  msl_push_session_hook(&capture->job, MSL_HOOK_CALL_WRITE);
  msl_push_constant(&capture->job, plan->source);
  lua_pushvalue(L, object);
  lua_call(L, 3, 1);
  int data = lua_gettop(L);
  if (plan->stored.needs_data) msl_count_nested(capture);
  freshness outer = begin_fresh(capture, object);
  if (gave_plain_table(capture, object, data)) {
    msl_capture_table(capture, node, NULL, data);
  } else {
    int type = lua_type(L, data);
    if (msl_is_object(type) || type == LUA_TFUNCTION)
      msl_node(capture, node)->flags |= MS_NODE_BRACED;
    msl_begin_row(capture, node, MS_FORM_VALUE);
    msl_capture_value(capture, NULL, data, type);
  }
  end_fresh(capture, outer);
  lua_pop(L, 1);
}

// What is stored before an object's own members: its version, mods' fields, and what a load kept.
MS_OUT_OF_LINE void put_markers(msl_capture *capture, uint32_t node, msl_plan *plan, int object) {
  msl_job *job = &capture->job;
  msl_announce_plan(job, plan);
  bool has_kept = capture->has_kept && msl_has_kept_members(job, object);
  if (has_kept || plan->version == 0) {
    msl_push_session_hook(job, MSL_HOOK_FURTHER_MEMBERS);
    msl_push_constant(job, plan->source);
    lua_pushvalue(job->L, object);
    lua_call(job->L, 3, 1);
    msl_put_marker(capture, node, MS_MARKERS);
    msl_meet_data(capture, lua_gettop(job->L));
    lua_pop(job->L, 1);
  } else if (plan->version != 1) {
    msl_put_marker(capture, node, MS_MARKER_VERSION);
    msl_put(capture, ms_put_integer, plan->version);
  }
  if (!plan->patches) return;
  msl_put_marker(capture, node, MS_MARKER_PATCHES);
  msl_capture_now(capture, plan->patches, object);
}

void msl_run_plan(msl_capture *capture, uint32_t node, msl_plan *plan, int object) {
  if (plan->check_stand_in) msl_check_stand_in(capture, plan, object);
  capture->setting.policy = plan->policy;
  if (!(msl_node(capture, node)->flags & MS_NODE_UNTRACKED)) capture->setting.values = 0;
  capture->has_data_needs |= plan->stored.needs_data;
  capture->has_acyclic |= plan->stored.acyclic;
  // So that a host's vector in an untyped place does not come back as ours.
  if (plan->value && plan->value_type >= 0 &&
      !msl_to_value(capture->job.L, object, (msl_value_type)plan->value_type))
    msl_node(capture, node)->flags |= MS_NODE_BOUND;
  if (MS_UNLIKELY(plan->unusual || capture->has_kept)) put_markers(capture, node, plan, object);
  switch (plan->form) {
  case MSL_PLAN_FIELDS: capture_fields(capture, node, plan, object); break;
  case MSL_PLAN_NUMBERS: capture_numbers(capture, node, plan, object); break;
  case MSL_PLAN_OPEN: capture_open(capture, node, plan, object); break;
  case MSL_PLAN_FUNCTIONS: capture_written(capture, node, plan, object); break;
  case MSL_PLAN_SCENE: msl_fail_capture(capture, "a scene cannot be stored here");
  }
}

bool msl_begin_object(msl_capture *capture, const msl_plan *plan, int object) {
  lua_State *L = capture->job.L;
  if (!plan->callbacks || !msl_may_have_callbacks(&capture->job, object, MSL_KEY_ON_SERIALIZING))
    return false;
  msl_push_session_hook(&capture->job, MSL_HOOK_SERIALIZING);
  lua_pushvalue(L, object);
  lua_call(L, 2, 1);
  bool awaited = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return awaited;
}

void msl_end_object(msl_capture *capture, uint32_t node) {
  uint8_t form = msl_node(capture, node)->form;
  msl_before_lua(capture);
  msl_node(capture, node)->form = MS_FORM_ERROR;
  msl_push_session_hook(&capture->job, MSL_HOOK_SERIALIZED);
  lua_call(capture->job.L, 1, 0);
  msl_node(capture, node)->form = form;
}
