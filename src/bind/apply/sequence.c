// A `kind` is NULL where nothing is declared. `known` is for msl_plan_of_slot.
#include "bind/apply/sequence.h"

#include "bind/apply/errors.h"
#include "bind/apply/struct.h"
#include "bind/apply/values.h"
#include "bind/objects/member_copy.h"
#include "bind/plan/struct_memory.h"

// How far the load's lists were when it came to a member or an item.
typedef struct {
  size_t warnings, steps;
} mark;

// The frame of a list or an optional, whose one value is its handle.
typedef struct {
  msl_plan **known;
  msl_plan *own_plan; // for `known`, where no field keeps that
  size_t count;
  size_t logged; // the size of the undo log before the member was touched
  mark item;
} items_frame;

// The frame of a string or a flat item that has to pass through Lua. Its one value is the owner.
typedef struct {
  const msl_member *member;
  size_t position;
} slot_frame;

static msl_result fill_slot(msl_load *load, msl_kind *kind, msl_slot slot, ms_json_node *node,
                            msl_plan **known);

static void check_host(msl_load *load, const ms_json_node *node, const char *error) {
  if (error) msl_fail_at(load, MS_FIELD_MAP_FAILED, node, "%s", error);
}

static void stage(msl_load *load, int part, size_t count, const ms_json_node *node) {
  const msl_handle *handle = lua_touserdata(load->job.L, part);
  msl_swap_in_empty(&load->job, &load->undo, part);
  check_host(load, node, msl_resize(handle->member, msl_instance(load->job.L, handle), count));
}

static mark mark_now(const msl_load *load) {
  return (mark){load->warnings.size, load->undo.steps.size};
}

// Whether a tolerant load has found an item as a whole to be wrong. What was filled in part has
// either been logged, or is a value type with a wrong number.
static bool is_wrong(const msl_load *load, mark start, const msl_member *member,
                     const ms_json_node *node) {
  return load->warnings.size != start.warnings && load->undo.steps.size <= start.steps &&
         !(member->type == MSL_MEMBER_VALUE && node->kind == MS_JSON_OBJECT);
}

// ---- Lists and optionals

// Takes the items that are just as we write them, from the frame's cursor on.
static void take_usual_items(msl_load *load, msl_frame *frame, msl_item_run *run) {
  size_t count = MSL_OWN(items_frame, frame)->count;
  size_t room = 0;
  char *items = msl_items_of(load->job.L, lua_touserdata(load->job.L, frame->first), &room);
  run->position = (size_t)frame->cursor.position;
  run->node = frame->cursor.at;
  msl_take_items(load, run, items, count < room ? count : room);
  frame->cursor.position = (int64_t)run->position;
  frame->cursor.at = run->node;
}

static msl_item_run run_for(msl_load *load, msl_frame *frame, msl_slot slot) {
  const msl_handle *list = lua_touserdata(load->job.L, frame->first);
  msl_plan *plan =
      frame->kind && slot.member->layout
          ? msl_plan_of_slot(&load->job, frame->kind, slot, MSL_OWN(items_frame, frame)->known)
          : NULL;
  return (msl_item_run){msl_field_for_items(&load->job, frame->kind, slot.member),
                        plan && msl_can_take_structs(load, plan) ? plan : NULL,
                        list->member->container != NULL, 0, NULL};
}

// A tolerant load leaves the member as it was if an item is of the wrong kind.
static msl_result step_items(msl_load *load, msl_frame *frame, msl_result result) {
  lua_State *L = load->job.L;
  items_frame *own = MSL_OWN(items_frame, frame);
  const msl_member *member = ((const msl_handle *)lua_touserdata(L, frame->first))->member;
  bool is_list = member->type != MSL_MEMBER_OPTIONAL;
  msl_slot slot = {frame->first, member->item, 0};
  msl_item_run run = is_list ? run_for(load, frame, slot) : (msl_item_run){0};
  if (frame->cursor.stage == 0 && is_list && !run.staged && (run.plan || slot.member->flat))
    msl_log_items(&load->job, &load->undo, run.plan, frame->first);
  frame->cursor.stage = 1;
  for (;; result = MSL_NOTHING) {
    if (result == MSL_NOTHING) {
      if (is_list) take_usual_items(load, frame, &run);
      if ((size_t)frame->cursor.position == own->count) return MSL_UNCHANGED;
      if (msl_is_tired(load)) return MSL_PAUSED;
      slot.position = (size_t)frame->cursor.position;
      own->item = mark_now(load);
      result = fill_slot(load, frame->kind, slot, frame->cursor.at, own->known);
      if (!msl_is_result(result)) return result;
    }
    lua_settop(L, frame->first);
    if (is_wrong(load, own->item, slot.member, frame->cursor.at)) {
      msl_roll_back(&load->job, &load->undo, own->logged);
      return MSL_UNCHANGED;
    }
    frame->cursor.position++;
    frame->cursor.at = ms_json_skip(frame->cursor.at);
  }
}

// The handle of the list or optional is on top of the stack.
static msl_result begin_items(msl_load *load, msl_kind *of, const msl_stored *stored,
                              ms_json_node *first, items_frame own) {
  msl_frame *frame = msl_begin_frame(load, step_items, stored, lua_gettop(load->job.L));
  items_frame *kept = MSL_OWN(items_frame, frame);
  *kept = own;
  if (!own.known) kept->known = &kept->own_plan;
  frame->kind = of;
  frame->cursor = (msl_cursor_mark){.at = first};
  return MSL_BEGUN;
}

// An array keeps the items that the file lacks, as a struct keeps its members.
static msl_result fill_list(msl_load *load, msl_kind *kind, ms_json_node *node, msl_plan **known) {
  lua_State *L = load->job.L;
  int part = lua_gettop(L);
  const msl_member *member = ((const msl_handle *)lua_touserdata(L, part))->member;
  if (kind && kind->id != MSL_KIND_LIST) {
    msl_fail_at(load, MS_FIELD_MAP_FAILED, node, "'%s' is a list, where its converter has %s",
                member->name, kind->expected);
  }
  msl_stored stored;
  msl_locate(load, node, &stored);
  node = stored.node;
  // lua-cjson writes an empty list as {}.
  bool empty = node->kind == MS_JSON_OBJECT && node->count == 0;
  if (node->kind != MS_JSON_ARRAY && !empty) return msl_mismatch(load, node, "a list");
  size_t count = ms_count_items(node);
  size_t room = member->container ? SIZE_MAX : member->size / member->item->size;
  if (count > room) {
    lua_pushfstring(L, "expected a list of at most %d items, found %d", (int)room, (int)count);
    return msl_complain(load, MS_FIELD_MAP_FAILED, node);
  }
  items_frame own = {known, .count = count, .logged = load->undo.steps.size};
  if (member->container) stage(load, part, count, node);
  if (!count) return MSL_UNCHANGED;
  return begin_items(load, kind ? msl_declared(kind->of) : NULL, &stored, ms_first_item(node), own);
}

static msl_result fill_optional(msl_load *load, msl_kind *kind, ms_json_node *node,
                                msl_plan **known) {
  int part = lua_gettop(load->job.L);
  const msl_handle *optional = lua_touserdata(load->job.L, part);
  bool had = msl_count_items(load->job.L, optional);
  if (node->kind == MS_JSON_NULL) {
    if (had) stage(load, part, 0, node);
    return MSL_UNCHANGED;
  }
  msl_stored stored;
  msl_locate(load, node, &stored);
  if (!had && msl_has_marker(&stored, MS_MARKER_DIFF)) return msl_lacks_base(load, node);
  items_frame own = {known, .count = 1, .logged = load->undo.steps.size};
  if (!had) stage(load, part, 1, node);
  if (had && optional->member->item->flat) msl_log_items(&load->job, &load->undo, NULL, part);
  return begin_items(load, kind, &(msl_stored){.node = &load->nothing}, node, own);
}

// ---- Strings and flat items

static void store_string(msl_load *load, msl_slot slot, const ms_json_node *node, msl_text text) {
  lua_State *L = load->job.L;
  if (msl_same_text(text, msl_load_chars(slot.member, msl_slot_instance(L, slot)))) return;
  const msl_handle *string = msl_push_part(L, slot);
  msl_swap_in_empty(&load->job, &load->undo, lua_gettop(L));
  check_host(load, node, msl_store_string(slot.member, msl_instance(L, string), text));
}

// Stores the value on top of the stack, and may leave more there.
static void store_from_lua(msl_load *load, msl_slot slot, const ms_json_node *node) {
  lua_State *L = load->job.L;
  msl_misfit misfit;
  if (msl_assign_slot(L, lua_gettop(L), slot, &misfit)) return;
  msl_mismatch(load, node,
               *misfit.path ? lua_pushfstring(L, "%s at %s", misfit.expected, misfit.path)
                            : misfit.expected);
}

// The live value shows an enum its form. A flat item has been logged with its list.
static msl_result step_slot(msl_load *load, msl_frame *frame, msl_result result) {
  lua_State *L = load->job.L;
  const slot_frame *own = MSL_OWN(const slot_frame, frame);
  msl_slot slot = {frame->first, own->member, own->position};
  ms_json_node *node = frame->cursor.at;
  if (result == MSL_NOTHING) {
    lua_settop(L, frame->first);
    msl_push_member(L, slot.member, msl_slot_instance(L, slot));
    result = msl_read(load, frame->kind, node, lua_gettop(L));
  }
  if (result != MSL_PUSHED) return result;
  if (slot.member->type != MSL_MEMBER_STRING) {
    store_from_lua(load, slot, node);
  } else if (lua_type(L, -1) == LUA_TSTRING) {
    store_string(load, slot, node, msl_to_text(L, -1));
  } else {
    msl_mismatch(load, node, "a string");
  }
  return MSL_UNCHANGED;
}

static msl_result fill_leaf(msl_load *load, msl_kind *kind, msl_slot slot, ms_json_node *node) {
  lua_State *L = load->job.L;
  if (slot.member->type != MSL_MEMBER_STRING) {
    msl_field field = msl_field_for_items(&load->job, kind, slot.member);
    if (msl_store_directly(load, &field, node, msl_push_part(L, slot))) return MSL_UNCHANGED;
  } else if (kind && kind->id == MSL_KIND_STRING && node->kind == MS_JSON_STRING) {
    store_string(load, slot, node, msl_text_of(load, node));
    return MSL_UNCHANGED;
  }
  lua_pushvalue(L, slot.owner);
  msl_frame *frame =
      msl_begin_frame(load, step_slot, &(msl_stored){.node = &load->nothing}, lua_gettop(L));
  *MSL_OWN(slot_frame, frame) = (slot_frame){slot.member, slot.position};
  frame->kind = kind;
  frame->cursor.at = node;
  return MSL_BEGUN;
}

// ---- Any member or item

static msl_result fill_slot(msl_load *load, msl_kind *kind, msl_slot slot, ms_json_node *node,
                            msl_plan **known) {
  lua_State *L = load->job.L;
  const msl_member *member = slot.member;
  int part = lua_gettop(L) + 1;
  msl_result result = MSL_UNCHANGED;
  load->offset = node->offset;
  load->fuel--;
  if (member->layout || member->item) msl_push_part(L, slot);
  switch (member->type) {
  case MSL_MEMBER_STRUCT: result = msl_read_into(load, kind, node, part); break;
  case MSL_MEMBER_ARRAY:
  case MSL_MEMBER_SEQUENCE: result = fill_list(load, kind, node, known); break;
  case MSL_MEMBER_OPTIONAL: result = fill_optional(load, kind, node, known); break;
  default: result = fill_leaf(load, kind, slot, node);
  }
  return msl_pop_after(load, part, result);
}

msl_result msl_fill_compound(msl_load *load, msl_field *field, msl_member_place place, int object) {
  if (place.old_name && msl_has_conversion(load, field, place.old_name)) return MSL_NOTHING;
  return fill_slot(load, msl_declared(&field->kind), (msl_slot){object, field->member, 0},
                   place.node, &field->nested_plan);
}

void msl_assign_compound(msl_load *load, const msl_field *field, int object,
                         const ms_json_node *node) {
  load->offset = node->offset;
  msl_log_member(&load->job, &load->undo, field, object);
  store_from_lua(load, (msl_slot){object, field->member, 0}, node);
}

msl_result msl_fill_native_list(msl_load *load, msl_kind *kind, ms_json_node *node, int list) {
  lua_pushvalue(load->job.L, list);
  int part = lua_gettop(load->job.L);
  return msl_pop_after(load, part, fill_list(load, msl_declared(kind), node, NULL));
}
