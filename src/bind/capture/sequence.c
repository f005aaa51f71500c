// A `kind` is NULL where nothing is declared. `known` is for msl_plan_of_slot.
#include "bind/capture/sequence.h"

#include "bind/capture/plans.h"
#include "bind/capture/simple.h"
#include "bind/capture/values.h"
#include "bind/plan/struct_memory.h"

static void capture_slot(msl_capture *capture, msl_kind *kind, msl_slot slot, msl_plan **known);

// NULL unless the structs need neither a handle nor a `$type`.
static const msl_plan *copying_plan(msl_job *job, msl_kind *kind, msl_slot slot, msl_plan **known) {
  msl_plan *plan = kind && slot.member->layout ? msl_plan_of_slot(job, kind, slot, known) : NULL;
  return plan && msl_same_type(plan, kind->plan) && msl_only_copies(job, plan) ? plan : NULL;
}

static void capture_struct(msl_capture *capture, msl_kind *kind, msl_slot slot, msl_plan **known) {
  lua_State *L = capture->job.L;
  if (copying_plan(&capture->job, kind, slot, known) &&
      msl_put_structs(capture, *known, msl_slot_instance(L, slot) + slot.member->offset, 1))
    return;
  msl_plan *plan = msl_plan_of_slot(&capture->job, kind, slot, known);
  msl_push_part(L, slot);
  if (!plan && kind) msl_fail_kind(capture, kind->expected, lua_gettop(L));
  if (!plan) {
    msl_fail(&capture->job, MS_TYPE_UNAVAILABLE, 0, "%s has no converter",
             slot.member->layout->name);
  }
  uint32_t node = (uint32_t)MS_COUNT(ms_node, capture->snapshot.nodes) + 1;
  msl_capture_now(capture, plan, lua_gettop(L));
  if (!kind || !msl_same_type(plan, kind->plan)) msl_node(capture, node)->flags |= MS_NODE_TAGGED;
}

static void capture_items(msl_capture *capture, uint32_t node, msl_kind *of, int part,
                          msl_plan **known) {
  lua_State *L = capture->job.L;
  const msl_handle *list = lua_touserdata(L, part);
  msl_slot slot = {part, list->member->item, 0};
  size_t count = msl_count_items(L, list);
  if (count > UINT32_MAX) msl_raise_memory(&capture->job);
  msl_node(capture, node)->flags |= MS_NODE_LIST | MS_NODE_UNTRACKED;
  msl_begin_row(capture, node, MS_FORM_TABLE);
  msl_put_bytes(capture, &(ms_table_head){.items = (uint32_t)count}, sizeof(ms_table_head));
  if (!count) return;
  msl_field field = msl_field_for_items(&capture->job, of, slot.member);
  const msl_plan *plan = copying_plan(&capture->job, of, slot, known);
  for (; slot.position < count; slot.position++) {
    size_t left = 0;
    const char *items = msl_items_of(L, list, &left);
    if (left != count) msl_fail_capture(capture, "this list changed while it was being saved");
    items += slot.position * slot.member->size;
    left -= slot.position;
    slot.position += plan ? msl_put_structs(capture, plan, items, left)
                          : msl_put_items(capture, &field, items, left);
    if (slot.position < count) capture_slot(capture, of, slot, known);
  }
}

static void capture_list(msl_capture *capture, msl_kind *kind, int part, msl_plan **known) {
  if (kind && kind->id != MSL_KIND_LIST) msl_fail_kind(capture, kind->expected, part);
  uint32_t node = msl_add_node(capture, NULL, 0);
  msl_node(capture, node)->form = MS_FORM_ERROR;
  msl_put(capture, ms_put_count, MS_CELL_NODE, node);
  size_t gap = msl_open_gap(capture);
  capture_items(capture, node, kind ? msl_declared(kind->of) : NULL, part, known);
  msl_close_gap(capture, gap);
}

static void capture_leaf(msl_capture *capture, msl_kind *kind, msl_slot slot) {
  lua_State *L = capture->job.L;
  msl_field field = msl_field_for_items(&capture->job, kind, slot.member);
  const char *item = msl_slot_instance(L, slot);
  if (msl_put_items(capture, &field, item, 1)) return;
  msl_push_member(L, slot.member, item);
  msl_capture_value(capture, kind, lua_gettop(L), lua_type(L, -1));
}

static void capture_slot(msl_capture *capture, msl_kind *kind, msl_slot slot, msl_plan **known) {
  lua_State *L = capture->job.L;
  int part = lua_gettop(L) + 1;
  msl_need_stack(&capture->job);
  if (slot.member->layout) {
    capture_struct(capture, kind, slot, known);
  } else if (msl_is_list(slot.member)) {
    msl_push_part(L, slot);
    capture_list(capture, kind, part, known);
  } else if (slot.member->type != MSL_MEMBER_OPTIONAL) {
    capture_leaf(capture, kind, slot);
  } else if (msl_count_items(L, msl_push_part(L, slot))) {
    capture_slot(capture, kind, (msl_slot){part, slot.member->item, 0}, known);
  } else {
    msl_put(capture, ms_put_tag, MS_CELL_NULL);
  }
  lua_settop(L, part - 1);
}

bool msl_capture_member(msl_capture *capture, msl_field *field, int object) {
  const msl_member *member = field->member;
  if (!member->layout && !member->item) return false;
  capture_slot(capture, msl_declared(&field->kind), (msl_slot){object, member, 0},
               &field->nested_plan);
  return true;
}

bool msl_capture_native_list(msl_capture *capture, msl_kind *kind, int index) {
  if (!msl_to_list(capture->job.L, index)) return false;
  capture_list(capture, kind, index, &(msl_plan *){NULL});
  return true;
}

bool msl_visit_native_list(msl_capture *capture, uint32_t node, int index) {
  if (!msl_to_list(capture->job.L, index)) return false;
  capture_items(capture, node, NULL, index, &(msl_plan *){NULL});
  return true;
}
