#include "bind/apply/functions.h"

#include "bind/apply/assign.h"
#include "bind/apply/context.h"
#include "bind/apply/errors.h"
#include "bind/apply/struct.h"
#include "bind/apply/unknown.h"
#include "bind/apply/values.h"

// The frame's values. OBJECT is what `read` is given as `existing`, until it has returned.
enum { OBJECT, DATA };
enum { READING_VALUE = MSL_AFTER_CONTENTS + 1 };

typedef struct {
  msl_instance_frame instance;
  size_t logged;   // the size of the undo log before the object was touched
  bool is_in_data; // of another `read`, whose `ctx:get` must find the same object
} function_frame;

// What `write` returned is the members beside the markers, or else `$value`, or else a scalar.
static ms_json_node *written_value(const msl_stored *stored) {
  ms_json_node *value = msl_marker_of(stored, MS_MARKER_VALUE);
  bool is_scalar = stored->node->kind < MS_JSON_ARRAY || msl_has_marker(stored, MS_MARKER_NUMBER) ||
                   msl_has_marker(stored, MS_MARKER_BYTES);
  return value ? value : is_scalar ? stored->node : NULL;
}

static void start_data(msl_load *load, msl_frame *frame) {
  lua_State *L = load->job.L;
  load->offset = frame->stored.node->offset;
  if (MSL_OWN(function_frame, frame)->instance.populates)
    msl_keep_state(load, frame->plan, frame->first);
  if (!lua_isnil(L, frame->first)) msl_report_loading(load, frame);
  if (written_value(&frame->stored)) {
    frame->cursor.stage = READING_VALUE;
    return;
  }
  msl_push_empty(load, NULL, &frame->stored);
  lua_replace(L, frame->first + DATA);
  msl_start_contents(frame);
}

static msl_result read_value(msl_load *load, msl_frame *frame, msl_result result) {
  if (result == MSL_NOTHING) result = msl_read(load, NULL, written_value(&frame->stored), 0);
  if (!msl_is_result(result)) return result;
  if (result == MSL_LEFT) msl_leave_frame(load, frame);
  if (result == MSL_PUSHED) lua_replace(load->job.L, frame->first + DATA);
  frame->cursor.stage = MSL_AFTER_CONTENTS;
  return MSL_NOTHING;
}

// Makes its result the frame's object. If `read` refuses, leaves a message and returns false.
static bool call_read(msl_load *load, msl_frame *frame) {
  lua_State *L = load->job.L;
  msl_instance_frame *own = MSL_OWN(msl_instance_frame, frame);
  msl_push_plan_hook(load, MSL_HOOK_CALL_READ, frame->plan);
  lua_pushvalue(L, frame->first + DATA);
  lua_pushvalue(L, frame->first + OBJECT);
  lua_pushboolean(L, frame->stored.in_place || frame->detached); // other objects hold it already
  msl_call_converter(load, frame->stored.node, frame->stored.node, 5, 2);
  if (!lua_isnil(L, -1)) return false;
  lua_pop(L, 1);
  own->populates = own->populates && lua_rawequal(L, -1, frame->first + OBJECT);
  lua_replace(L, frame->first + OBJECT);
  return true;
}

static msl_result refuse(msl_load *load, const msl_frame *frame) {
  msl_complain(load, MS_FIELD_MAP_FAILED, frame->stored.node);
  msl_roll_back(&load->job, &load->undo, MSL_OWN(const function_frame, frame)->logged);
  return frame->always_gives_object ? msl_end_frame(load, frame) : MSL_WRONG;
}

static void take_object(msl_load *load, msl_frame *frame) {
  lua_State *L = load->job.L;
  const msl_stored *stored = &frame->stored;
  bool is_wanted = stored->shared || MSL_OWN(function_frame, frame)->is_in_data;
  if (is_wanted && !stored->own_data && stored->node->kind >= MS_JSON_ARRAY)
    msl_remember(load, stored->node, frame->first);
  msl_note_if_struct(load, frame->plan, frame->first);
  if (msl_may_keep(load) && msl_object_or_none(L, frame->first))
    msl_renew_kept(load, frame->plan, stored, frame->first);
  frame->cursor = (msl_cursor_mark){.stage = MSL_PATCHES};
}

// Through `ctx:get`, a `read` may ask for any object of a scene, and so for one yet to be spawned.
static bool must_wait(const msl_load *load, const msl_frame *frame) {
  return msl_is_building(load) && (load->has_scene || load->live_reached != frame->live_reached);
}

static msl_result step_function(msl_load *load, msl_frame *frame, msl_result result) {
  lua_State *L = load->job.L;
  function_frame *own = MSL_OWN(function_frame, frame);
  if (frame->suspended) own->logged = load->undo.steps.size; // what came between is not its own
  frame->suspended = false;
  if (frame->cursor.stage < MSL_PATCHES) {
    load->manner.for_converter = true;
    load->manner.consumers++;
    if (frame->cursor.stage == 0) start_data(load, frame);
    result =
        frame->cursor.stage == READING_VALUE
            ? read_value(load, frame, result)
            : msl_fill_contents(load, frame, &(msl_contents){.table = frame->first + DATA}, result);
    if (result != MSL_NOTHING) return result;
    if (must_wait(load, frame)) msl_leave_frame(load, frame);
    if (frame->scouting) return msl_leave_instance(load, frame, frame->first + DATA);
    load->manner = frame->manner;
    if (!call_read(load, frame)) return refuse(load, frame);
    take_object(load, frame);
  }
  if (msl_is_patched(frame) && msl_object_or_none(L, frame->first)) {
    result = msl_fill_patches(load, frame, result);
    if (result != MSL_NOTHING) return result;
    if (frame->scouting) return msl_leave_instance(load, frame, frame->first + DATA);
  }
  if (!lua_isnil(L, frame->first)) {
    msl_check_struct(load, frame->stored.node, msl_to_handle(L, frame->first));
    if (frame->plan->callbacks || frame->plan->after_load)
      msl_report_loaded(load, frame, frame->first + DATA, own->instance.populates);
  }
  return msl_end_frame(load, frame);
}

msl_result msl_begin_function(msl_load *load, const msl_instance_start *start) {
  const msl_plan *plan = start->plan;
  const msl_stored *stored = start->stored;
  // The first pass notes nothing on a scalar, so it could not go on with one that it had left.
  if (msl_is_building(load) && load->has_scene && stored->node->kind < MS_JSON_ARRAY)
    return msl_pop_after(load, start->object, MSL_LEFT);
  const msl_record *unfinished = msl_unfinished_record(load, stored->node);
  unfinished && unfinished->contents ? msl_push_kept(&load->job, unfinished->contents)
                                     : lua_pushnil(load->job.L);
  msl_frame *frame = msl_begin_instance(load, step_function, start);
  function_frame *own = MSL_OWN(function_frame, frame);
  own->logged = load->undo.steps.size;
  own->is_in_data = load->manner.for_converter;
  // `read` may return another object than the live one that it is offered, so references wait for
  // its result.
  bool is_offered = plan->stored.needs_data && !stored->in_place;
  if (!lua_isnil(load->job.L, start->object) && !plan->value && !is_offered)
    msl_share_object(load, frame);
  frame->manner.for_converter = false;
  return MSL_BEGUN;
}
