#include "bind/apply/instance.h"

#include "bind/apply/context.h"
#include "bind/apply/data.h"
#include "bind/apply/errors.h"
#include "bind/apply/fields.h"
#include "bind/apply/unknown.h"
#include "bind/apply/versions.h"

// For `create` and `after_load`.
static void push_preview(msl_load *load, ms_json_node *node) {
  node ? msl_push_data_as(load, node, MSL_AS_PREVIEW) : lua_pushnil(load->job.L);
}

msl_plan *msl_push_instance(msl_load *load, msl_plan *plan, const msl_stored *stored) {
  lua_State *L = load->job.L;
  if (!plan->create) {
    plan->form == MSL_PLAN_OPEN ? msl_push_sized(load, stored)
                                : lua_createtable(L, 0, (int)plan->count);
    msl_push_constant(&load->job, plan->metatable);
    lua_setmetatable(L, -2);
    return plan;
  }
  msl_push_plan_hook(load, MSL_HOOK_CREATE, plan);
  push_preview(load, plan->creates_blindly ? NULL : stored->node);
  msl_call_converter(load, stored->node, NULL, 3, 2);
  plan = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return plan;
}

MS_INLINE bool has_loading_callbacks(msl_load *load, const msl_plan *plan, int object) {
  return plan->callbacks && msl_may_have_callbacks(&load->job, object, MSL_KEY_ON_DESERIALIZING);
}

msl_frame *msl_begin_instance(msl_load *load, msl_step *step, const msl_instance_start *start) {
  msl_frame *frame = msl_begin_frame(load, step, start->stored, start->object);
  frame->plan = start->plan;
  MSL_OWN(msl_instance_frame, frame)->populates = start->populates;
  MSL_OWN(msl_instance_frame, frame)->has_callbacks =
      frame->resumed && has_loading_callbacks(load, start->plan, start->object);
  if (start->plan->read) return frame;
  if (!start->plan->part) msl_share_object(load, frame);
  frame->manner.for_converter = false;
  frame->manner.policy = start->plan->policy;
  return frame;
}

void msl_note_if_struct(msl_load *load, const msl_plan *plan, int object) {
  if (msl_to_handle(load->job.L, object)) msl_log_struct(&load->job, &load->undo, plan, object);
}

void msl_report_loading(msl_load *load, msl_frame *frame) {
  msl_instance_frame *own = MSL_OWN(msl_instance_frame, frame);
  own->has_callbacks = has_loading_callbacks(load, frame->plan, frame->first);
  if (own->has_callbacks) {
    load->fuel -= MSL_FUEL_OF_A_CALL;
    msl_push_constant(&load->job, MSL_HOOK_DESERIALIZING);
    lua_pushvalue(load->job.L, frame->first);
    lua_call(load->job.L, 1, 0);
  }
  if (msl_may_keep(load) && !frame->plan->read)
    msl_renew_kept(load, frame->plan, &frame->stored, frame->first);
}

void msl_report_loaded(msl_load *load, const msl_frame *frame, int data, bool was_live) {
  lua_State *L = load->job.L;
  const msl_plan *plan = frame->plan;
  if (plan->after_load) msl_open_context(load);
  msl_push_plan_hook(load, MSL_HOOK_LOADED, plan);
  lua_pushvalue(L, frame->first);
  data ? lua_pushvalue(L, data) : push_preview(load, plan->after_load ? frame->stored.node : NULL);
  lua_pushinteger(L, (lua_Integer)frame->stored.node->offset);
  lua_pushboolean(L, was_live);
  lua_call(L, 6, 0);
}

// ---- Patches

// The fields that one module adds. If the file has none of them, they only get their defaults.
static msl_result read_part(msl_load *load, const msl_frame *whole, msl_plan *part,
                            ms_json_node *node) {
  lua_State *L = load->job.L;
  ms_json_node nothing = {.offset = whole->stored.node->offset, .kind = MS_JSON_OBJECT, .span = 1};
  msl_stored stored;
  msl_locate(load, node ? node : &nothing, &stored);
  msl_announce_plan(&load->job, part);
  if (!msl_has_members(stored.node)) return msl_mismatch(load, stored.node, "an object");
  if (node && !msl_is_current(load, part, &stored))
    return msl_read_outdated(load, part, &stored, whole->first);
  lua_pushvalue(L, whole->first);
  msl_instance_start start = {lua_gettop(L), part, &stored,
                              MSL_OWN(const msl_instance_frame, whole)->populates, 0};
  if (node) return msl_begin_fields(load, &start);
  msl_apply_defaults(load, &start);
  return MSL_PUSHED;
}

static void leave_unknown_patches(msl_load *load, const msl_frame *frame, ms_json_node *patches) {
  const msl_plan *modules = frame->plan->patches;
  for (ms_json_node *key = patches + 1; key < ms_json_skip(patches); key = ms_json_skip(key + 1)) {
    bool known = msl_is_marker(key);
    for (size_t i = 0; modules && i < modules->count; i++)
      known |= msl_key_is(load, key, modules->fields[i].stored);
    if (!known) msl_leave_unread(load, frame->plan, key, frame->first, true);
  }
}

msl_result msl_fill_patches(msl_load *load, msl_frame *frame, msl_result result) {
  ms_json_node *patches = msl_marker_of(&frame->stored, MS_MARKER_PATCHES);
  msl_plan *modules = frame->plan->patches;
  int64_t *position = &frame->cursor.position;
  for (; modules && *position < (int64_t)modules->count; ++*position, result = MSL_NOTHING) {
    if (result == MSL_NOTHING) {
      msl_field *module = &modules->fields[*position];
      ms_json_node *node = patches ? msl_member_named(load, patches, module->stored) : NULL;
      if (!node && msl_has_marker(&frame->stored, MS_MARKER_DIFF)) continue;
      result = read_part(load, frame, msl_plan_of_kind(&load->job, &module->kind), node);
      if (!msl_is_result(result)) return result;
    }
    if (result == MSL_PUSHED) lua_pop(load->job.L, 1);
    if (result != MSL_LEFT) continue;
    msl_leave_frame(load, frame);
    return MSL_NOTHING;
  }
  if (patches) leave_unknown_patches(load, frame, patches);
  return MSL_NOTHING;
}

// ---- The end

msl_result msl_leave_instance(msl_load *load, msl_frame *frame, int contents) {
  bool exists = !lua_isnil(load->job.L, frame->first) && !frame->plan->part;
  uint32_t value = exists ? msl_keep(&load->job, frame->first) : 0;
  uint32_t kept_contents = contents ? msl_keep(&load->job, contents) : 0;
  msl_record *record = msl_record_of(load, frame->stored.node);
  record->value = value;
  record->contents = kept_contents;
  record->plan = frame->plan;
  return MSL_LEFT;
}

msl_result msl_end_instance(msl_load *load, msl_frame *frame, msl_result result) {
  const msl_instance_frame *own = MSL_OWN(const msl_instance_frame, frame);
  if (msl_is_patched(frame)) {
    result = msl_fill_patches(load, frame, result);
    if (result != MSL_NOTHING) return result;
    if (frame->scouting) return msl_leave_instance(load, frame, 0);
  }
  if (own->has_callbacks || frame->plan->after_load)
    msl_report_loaded(load, frame, 0, own->populates);
  return msl_end_frame(load, frame);
}
