#include "bind/apply/fields.h"

#include "bind/apply/computed.h"
#include "bind/apply/errors.h"
#include "bind/apply/sequence.h"
#include "bind/apply/struct.h"
#include "bind/apply/unknown.h"
#include "bind/apply/values.h"

// The frame's values. The live value of the field that is being read lies above them.
enum { OBJECT, REPLACED_OBJECT };
enum { FIELDS = 1, COMPUTED_FIELDS };

// Where the value that the frame has asked for is to go.
typedef enum {
  AS_FIELD,
  AS_ATTEMPT,  // to a `was` function, if it turns out to be of the field's kind
  AS_OLD_KIND, // to a `was` function
  AS_MEMBER,   // it has gone straight into a native struct
} asking;

typedef struct {
  msl_instance_frame instance;
  bool has_places, borrowed;
  uint8_t asking;
  int live; // how far above `first` the field's live value is, or 0
  uint32_t live_reached;
  msl_target target;
  size_t places; // where the object's are in `load->members`
  size_t warnings;
} fields_frame;

static void start_object(msl_load *load, msl_frame *frame, msl_target *target) {
  msl_plan *plan = frame->plan;
  load->offset = frame->stored.node->offset;
  target->logged = target->fresh || msl_log_object(&load->job, &load->undo, plan, target->object);
  if (target->fresh && plan->create) msl_note_if_struct(load, plan, target->object);
  msl_report_loading(load, frame);
}

static bool wants_live(const msl_field *field, const msl_target *target) {
  msl_kind_id id = field->kind.id;
  return !target->logged || !(id == MSL_KIND_BOOL || id == MSL_KIND_INT || id == MSL_KIND_UINT ||
                              id == MSL_KIND_REAL || id == MSL_KIND_STRING || id == MSL_KIND_BYTES);
}

MS_OUT_OF_LINE void apply_default(msl_load *load, msl_field *field, msl_target *target,
                                  const msl_stored *stored) {
  lua_State *L = load->job.L;
  if (field->write_only || msl_has_marker(stored, MS_MARKER_DIFF)) return;
  if (field->apply_if && !msl_holds(&load->job, field->apply_if, target->object)) return;
  int top = lua_gettop(L);
  bool borrowed = false;
  if (field->yields && msl_try_field(&load->job, field, target->object) != LUA_TNIL) {
    lua_settop(L, top);
    return;
  }
  int live = target->logged ? 0 : msl_push_live_field(load, field, target, &borrowed);
  msl_push_constant(&load->job, field->make_default);
  lua_call(L, 0, 1);
  msl_assign_any(load, field, target, stored->node, live);
  lua_settop(L, top);
}

void msl_apply_defaults(msl_load *load, const msl_instance_start *start) {
  msl_frame frame = {.stored = *start->stored, .first = start->object, .plan = start->plan};
  msl_target target = {.object = start->object, .fresh = !start->populates};
  start_object(load, &frame, &target);
  for (msl_field *field = start->plan->fields; field < start->plan->fields + start->plan->count;
       field++) {
    if (field->make_default) apply_default(load, field, &target, start->stored);
  }
}

// ---- One field

// Whether the marker lists the field, under its name or a former one that needs no converting.
MS_OUT_OF_LINE bool is_listed(msl_load *load, const msl_field *field, const msl_stored *stored,
                              ms_marker marker) {
  lua_State *L = load->job.L;
  ms_json_node *list = msl_marker_of(stored, marker);
  if (list->flags & MS_INDEX_REFERENCE) list = msl_follow(load, list); // migrated data puts it off
  if (list->kind != MS_JSON_ARRAY) return false;
  int top = lua_gettop(L);
  bool found = false;
  if (field->was) msl_push_constant(&load->job, field->was);
  for (ms_json_node *name = list + 1; !found && name < list + list->span;
       name = ms_json_skip(name)) {
    if (name->kind != MS_JSON_STRING) continue;
    found = msl_key_is(load, name, field->stored);
    for (int i = 1; !found && field->was && msl_rawgeti(L, top + 1, i) == LUA_TSTRING; i += 2) {
      found = msl_key_is(load, name, msl_to_text(L, -1)) && !msl_has_conversion(load, field, i + 1);
      lua_pop(L, 1);
    }
    lua_settop(L, field->was ? top + 1 : top);
  }
  lua_settop(L, top);
  return found;
}

// A diff says what has become nil with `$removed`.
MS_INLINE bool was_nil(msl_load *load, const msl_field *field, const msl_stored *stored) {
  return msl_has_marker(stored, MS_MARKER_NIL) && !msl_has_marker(stored, MS_MARKER_DIFF) &&
         is_listed(load, field, stored, MS_MARKER_NIL);
}

// A setter need not take nil, so what it raises is only a warning.
static void clear_by_setter(msl_load *load, const msl_field *field, msl_target *target,
                            ms_json_node *node, int live) {
  lua_State *L = load->job.L;
  if (!target->logged) {
    if (!target->kept) target->kept = msl_keep(&load->job, target->object);
    msl_log_field(&load->job, &load->undo, target->kept, field, live);
  }
  msl_push_constant(&load->job, field->set);
  lua_pushvalue(L, target->object);
  lua_pushnil(L);
  int status = lua_pcall(L, 2, 0, 0);
  if (status == LUA_ERRMEM) lua_error(L);
  if (status == 0) return;
  lua_pushfstring(L, "'%s' was nil, which its setter does not take", field->key);
  msl_warn(load, MS_FIELD_MAP_FAILED, node);
}

MS_OUT_OF_LINE void clear_field(msl_load *load, const msl_field *field, msl_target *target,
                                ms_json_node *node) {
  lua_State *L = load->job.L;
  int top = lua_gettop(L);
  bool borrowed = false;
  if (field->write_only || !lua_istable(L, target->object) ||
      (field->apply_if && !msl_holds(&load->job, field->apply_if, target->object)))
    return;
  int live = msl_push_live_field(load, field, target, &borrowed);
  if (live && !borrowed && !lua_isnil(L, live)) {
    lua_pushnil(L);
    (field->set ? clear_by_setter : msl_assign_field)(load, field, target, node, live);
  }
  lua_settop(L, top);
}

MS_INLINE msl_kind *kind_of(msl_load *load, const msl_frame *frame, msl_field *field) {
  bool is_numeric = field->numeric && msl_has_marker(&frame->stored, MS_MARKER_NUMERIC) &&
                    is_listed(load, field, &frame->stored, MS_MARKER_NUMERIC);
  return is_numeric ? field->numeric : &field->kind;
}

// A setter or a conversion may copy what it is given, so that has to be whole.
MS_INLINE bool may_copy(msl_load *load, const msl_field *field, const msl_target *target,
                        msl_member_place place) {
  return field->set || (place.old_name && msl_has_conversion(load, field, place.old_name)) ||
         msl_runs_code_when_set(load->job.L, target->object);
}

// Whether the member is a diff under the field's own name, and so needs the live value.
static bool is_patch_of(const msl_load *load, const msl_field *field, ms_json_node *node) {
  return ms_find_marker(node, MS_MARKER_DIFF) && msl_key_is(load, node - 1, field->stored);
}

// A `was` function is given a value of the field's kind if it is one, or else the value as it is
// stored. Only an object can be half made by an attempt, and it says what it is or has the field's
// type.
MS_OUT_OF_LINE msl_result ask_for_old_value(msl_load *load, fields_frame *own, msl_kind *kind,
                                            ms_json_node *node) {
  if (msl_is_building(load) && node->kind >= MS_JSON_ARRAY) return MSL_LEFT;
  own->asking = AS_OLD_KIND;
  if (kind->id == MSL_KIND_ANY || (kind->id == MSL_KIND_TYPE && node->kind == MS_JSON_OBJECT))
    return msl_read(load, kind, node, 0);
  msl_manner manner = load->manner;
  own->asking = AS_ATTEMPT;
  own->warnings = load->warnings.size;
  load->manner.strict = false;
  load->manner.unknown = MSL_UNKNOWN_REPORT;
  msl_result result = msl_read(load, kind, node, 0);
  load->manner = manner;
  return result;
}

MS_OUT_OF_LINE msl_result end_attempt(msl_load *load, fields_frame *own, ms_json_node *node,
                                      msl_result result) {
  own->asking = AS_OLD_KIND;
  if (load->warnings.size == own->warnings) return result;
  load->warnings.size = own->warnings;
  if (result == MSL_PUSHED) lua_pop(load->job.L, 1);
  msl_record *record = node->kind >= MS_JSON_ARRAY ? msl_record_of(load, node) : NULL;
  if (record) *record = (msl_record){node, .view = record->view};
  return msl_read(load, NULL, node, 0);
}

// A cycle may lead a setter back to a table that holds its object. The object then waits for that
// table, unless another setter or `read` lies between the two and needs the object itself.
MS_OUT_OF_LINE msl_result ask_for_whole_value(msl_load *load, msl_frame *frame, msl_field *field,
                                              ms_json_node *node, int live) {
  const msl_record *half = msl_half_filled_table(load, node);
  if (half && half->consumers == load->manner.consumers && !frame->plan->part) {
    frame->holds = true;
    return msl_wait_for(load, half->node);
  }
  load->manner.consumers++;
  msl_result result = msl_read(load, kind_of(load, frame, field), node, live);
  load->manner.consumers--;
  return result;
}

MS_INLINE msl_result ask_for_field(msl_load *load, msl_frame *frame, msl_field *field,
                                   msl_member_place place) {
  fields_frame *own = MSL_OWN(fields_frame, frame);
  ms_json_node *node = place.node;
  own->borrowed = false;
  int live = wants_live(field, &own->target)
                 ? msl_push_live_field(load, field, &own->target, &own->borrowed)
                 : 0;
  own->live = live ? live - frame->first : 0;
  own->live_reached = load->live_reached;
  own->asking = AS_FIELD;
  if (node->kind == MS_JSON_NULL) {
    lua_pushnil(load->job.L);
    return MSL_PUSHED;
  }
  if (MS_UNLIKELY(place.old_name) && msl_has_conversion(load, field, place.old_name)) {
    if (!is_patch_of(load, field, node)) return ask_for_old_value(load, own, &field->kind, node);
    own->asking = AS_OLD_KIND;
  }
  bool is_table = node->kind >= MS_JSON_ARRAY &&
                  (field->kind.id != MSL_KIND_TYPE || node->flags & MS_INDEX_REFERENCE ||
                   !field->kind.plan || !field->kind.plan->value);
  return is_table && may_copy(load, field, &own->target, place)
             ? ask_for_whole_value(load, frame, field, node, live)
             : msl_read(load, kind_of(load, frame, field), node, live);
}

// The first pass sets no field from the one that it has left onwards. It takes no live value, and
// gives no setter a value that leads to one.
MS_OUT_OF_LINE bool leaves_field(msl_load *load, msl_frame *frame, const msl_field *field,
                                 msl_member_place place, msl_result result) {
  const fields_frame *own = MSL_OWN(const fields_frame, frame);
  bool is_unfinished = load->live_reached != own->live_reached;
  if (result == MSL_LEFT || (result != MSL_PUSHED && (own->borrowed || own->target.replaced)) ||
      (is_unfinished && may_copy(load, field, &own->target, place)))
    msl_leave_frame(load, frame);
  if (frame->scouting && result == MSL_PUSHED) msl_set_aside(load, place.node);
  return frame->scouting;
}

// An object that has been filled in place needs no assigning, unless it is a host's value.
MS_INLINE bool is_in_place(msl_load *load, const msl_field *field, const ms_json_node *node,
                           int live) {
  const msl_kind *kind = &field->kind;
  if (!live || node->kind < MS_JSON_ARRAY || !lua_rawequal(load->job.L, -1, live)) return false;
  msl_stored stored;
  msl_locate(load, (ms_json_node *)node, &stored);
  if (msl_origin_of(&stored) != MS_FROM_FILE) return false;
  return kind->id == MSL_KIND_TYPE ? !kind->plan->value : kind->id == MSL_KIND_ANY && stored.type;
}

MS_INLINE void take_field(msl_load *load, msl_frame *frame, msl_field *field,
                          msl_member_place place, msl_result result) {
  fields_frame *own = MSL_OWN(fields_frame, frame);
  msl_target *target = &own->target;
  int live = own->live ? frame->first + own->live : 0;
  bool borrowed = own->borrowed;
  if (msl_is_building(load) && leaves_field(load, frame, field, place, result)) return;
  if (result == MSL_PUSHED && own->asking == AS_OLD_KIND) {
    msl_convert_former(load, field, place.old_name);
  } else if (result == MSL_PUSHED && !borrowed && is_in_place(load, field, place.node, live)) {
    return;
  }
  if (result == MSL_WRONG && target->replaced)
    borrowed = msl_try_field(&load->job, field, target->replaced) != LUA_TNIL;
  if (result == MSL_PUSHED || borrowed) msl_assign_any(load, field, target, place.node, live);
}

// ---- All the fields

// Whether the file's member is for the field to read. If not, this gives the field any default.
MS_INLINE bool is_to_be_read(msl_load *load, msl_frame *frame, msl_field *field,
                             msl_member_place *place) {
  msl_target *target = &MSL_OWN(fields_frame, frame)->target;
  const ms_json_node *node = place->node;
  if (MS_UNLIKELY(frame->scouting)) {
    // A value type is cheap, and the second pass leaves an equal live one in its place.
    bool is_value = field->kind.id == MSL_KIND_TYPE && !target->fresh &&
                    msl_plan_of_kind(&load->job, &field->kind)->form == MSL_PLAN_NUMBERS;
    return node && node->kind >= MS_JSON_ARRAY && !is_value && !field->write_only &&
           !field->apply_if && !place->old_name;
  }
  if (node && node->kind == MS_JSON_NULL && !field->optional) return false;
  if (!node && msl_has_marker(&frame->stored, MS_MARKER_REMOVED) &&
      is_listed(load, field, &frame->stored, MS_MARKER_REMOVED))
    node = place->node = &load->nothing;
  if (!node && was_nil(load, field, &frame->stored)) {
    clear_field(load, field, target, frame->stored.node);
  } else if (!node && field->make_default) {
    apply_default(load, field, target, &frame->stored);
  }
  if (!node || field->write_only) return false;
  if (node == &load->nothing) load->nothing.offset = frame->stored.node->offset;
  load->offset = node->offset;
  return !field->apply_if || msl_holds(&load->job, field->apply_if, target->object);
}

static msl_result fill_fields(msl_load *load, msl_frame *frame, msl_result result) {
  lua_State *L = load->job.L;
  fields_frame *own = MSL_OWN(fields_frame, frame);
  msl_plan *plan = frame->plan;
  int top = frame->first + (own->target.replaced ? REPLACED_OBJECT : OBJECT);
  const msl_handle *handle = plan->layout ? lua_touserdata(L, frame->first) : NULL;
  for (size_t i = (size_t)frame->cursor.position; i < plan->count; i++, result = MSL_NOTHING) {
    msl_field *field = &plan->fields[i];
    msl_member_place place = MS_ARRAY(msl_member_place, load->members)[own->places + i];
    frame->cursor.position = (int64_t)i;
    if (result == MSL_NOTHING) {
      if (!is_to_be_read(load, frame, field, &place)) continue;
      bool direct = handle && field->member && !field->set && !place.old_name &&
                    place.node->kind != MS_JSON_NULL;
      if (direct && field->member->flat && msl_store_directly(load, field, place.node, handle))
        continue;
      own->asking = AS_MEMBER;
      if (msl_is_compound(field)) result = msl_fill_compound(load, field, place, frame->first);
      if (result == MSL_NOTHING) result = ask_for_field(load, frame, field, place);
    }
    if (own->asking == AS_ATTEMPT && msl_is_result(result))
      result = end_attempt(load, own, place.node, result);
    if (result == MSL_BEGUN) return result;
    if (result != MSL_WAITING && own->asking != AS_MEMBER)
      take_field(load, frame, field, place, result);
    lua_settop(L, top);
    if (result == MSL_WAITING) return result;
  }
  return MSL_NOTHING;
}

// A suspended frame finds its places again, since those of the frames below it have come and gone.
static void find_places(msl_load *load, msl_frame *frame, bool is_new) {
  fields_frame *own = MSL_OWN(fields_frame, frame);
  bool strays = false;
  own->places = msl_find_fields(load, frame->plan, &frame->stored, &strays);
  own->has_places = true;
  frame->suspended = false;
  if (MS_UNLIKELY(strays) && is_new)
    msl_leave_strays(load, frame->plan, frame->stored.node, own->places, frame->first);
}

// The first pass only builds the values of a live object's fields.
static void start_fields(msl_load *load, msl_frame *frame) {
  fields_frame *own = MSL_OWN(fields_frame, frame);
  if (msl_is_building(load) && (own->instance.populates || frame->plan->layout)) {
    msl_leave_frame(load, frame);
    frame->cursor.position = frame->plan->layout ? (int64_t)frame->plan->count : 0;
  } else {
    start_object(load, frame, &own->target);
  }
  frame->cursor.stage = FIELDS;
  find_places(load, frame, !frame->scouting);
}

static msl_result step_fields(msl_load *load, msl_frame *frame, msl_result result) {
  fields_frame *own = MSL_OWN(fields_frame, frame);
  if (frame->cursor.stage == MSL_PATCHES) return msl_end_instance(load, frame, result);
  own->target.object = frame->first;
  if (own->target.replaced) own->target.replaced = frame->first + REPLACED_OBJECT;
  if (frame->cursor.stage == 0) {
    start_fields(load, frame);
  } else if (!own->has_places || frame->suspended) {
    find_places(load, frame, false);
  }
  if (frame->cursor.stage == FIELDS) {
    result = fill_fields(load, frame, result);
    if (result != MSL_NOTHING) return result;
    frame->cursor = (msl_cursor_mark){.stage = COMPUTED_FIELDS};
  }
  const msl_plan *plan = frame->plan;
  if (plan->layout && !frame->scouting) {
    if (plan->has_getters) result = msl_fill_computed(load, frame, own->places, result);
    if (result != MSL_NOTHING) return result;
    msl_check_struct(load, frame->stored.node, lua_touserdata(load->job.L, frame->first));
  }
  load->members.size = own->places * sizeof(msl_member_place);
  load->fuel -= (int64_t)plan->count * (plan->has_setters ? MSL_FUEL_OF_A_CALL / 4 : 2);
  load->calls += plan->has_setters;
  if (frame->scouting) return msl_leave_instance(load, frame, 0);
  frame->cursor = (msl_cursor_mark){.stage = MSL_PATCHES};
  return msl_end_instance(load, frame, MSL_NOTHING);
}

msl_result msl_begin_fields(msl_load *load, const msl_instance_start *start) {
  // A new instance takes components, and the forms of values, from the one that it replaces.
  bool replaces = !start->populates && start->live;
  if (replaces) lua_pushvalue(load->job.L, start->live);
  msl_frame *frame = msl_begin_instance(load, step_fields, start);
  fields_frame *own = MSL_OWN(fields_frame, frame);
  own->has_places = false;
  own->target =
      (msl_target){.replaced = replaces, .fresh = !start->populates, .logged = !start->populates};
  return MSL_BEGUN;
}
