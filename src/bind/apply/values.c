#include "bind/apply/values.h"

#include "bind/apply/errors.h"
#include "bind/apply/match.h"
#include "bind/apply/names.h"
#include "bind/apply/numbers.h"
#include "bind/apply/objects.h"
#include "bind/apply/supplied.h"
#include "bind/apply/tables.h"
#include "bind/apply/unknown.h"
#include "bind/apply/usual.h"

MS_INLINE int unless_protected(msl_load *load, msl_stored *stored, int live) {
  if (!live || !msl_is_protected(load, live)) return live;
  stored->protected_live = live;
  return 0;
}

// ---- Places that declare nothing

static msl_result read_located(msl_load *load, msl_stored *stored, int live) {
  live = unless_protected(load, stored, live);
  switch (msl_origin_of(stored)) {
  case MS_FROM_PROGRAM: return msl_read_supplied(load, stored);
  case MS_FROM_NAME: return msl_read_reference(load, stored);
  case MS_FROM_FILE: break;
  }
  if (stored->type) return msl_read_typed(load, NULL, stored, live);
  if (msl_has_marker(stored, MS_MARKER_NUMBER)) return msl_read_real(load, NULL, stored->node);
  if (msl_has_marker(stored, MS_MARKER_BYTES))
    return msl_read_base64(load, msl_marker_of(stored, MS_MARKER_BYTES));
  msl_kind *kind =
      msl_has_marker(stored, MS_MARKER_META) ? msl_raw_class_of(load, stored).kind : NULL;
  return kind ? msl_read_typed(load, kind, stored, live) : msl_read_table(load, NULL, stored, live);
}

MS_INLINE msl_result read_any(msl_load *load, ms_json_node *node, int live) {
  if (node->kind < MS_JSON_ARRAY) {
    msl_push_leaf(load, node);
    return MSL_PUSHED;
  }
  msl_result result = MSL_PUSHED;
  if (!live && msl_read_usual(load, node, &result)) return result;
  msl_stored stored;
  msl_locate(load, node, &stored);
  return read_located(load, &stored, live);
}

// ---- Declared places

msl_result msl_read_coded(msl_load *load, const msl_kind *kind, ms_json_node *node, int live) {
  bool scalar = node->kind == MS_JSON_INTEGER || node->kind == MS_JSON_REAL ||
                node->kind == MS_JSON_HUGE || node->kind == MS_JSON_STRING;
  if (scalar) msl_push_leaf(load, node);
  if (scalar && msl_restore(load, kind, live)) return MSL_PUSHED;
  if (kind->named && node->kind == MS_JSON_STRING && msl_push_stand_in(load, node, false, 0))
    return MSL_PUSHED;
  msl_stored stored;
  msl_locate(load, node, &stored);
  const ms_json_node *object = msl_marker_of(&stored, MS_MARKER_OBJECT);
  if (kind->named && object && object->kind == MS_JSON_NULL) // a name that a save has dropped
    return msl_read_reference(load, &stored);
  if (kind->named && msl_has_marker(&stored, MS_MARKER_BYTES)) { // a name that is not UTF-8
    msl_result result = msl_read_string(load, node, kind->expected);
    if (result != MSL_PUSHED || msl_restore(load, kind, live)) return result;
  }
  return msl_mismatch(load, node, kind->expected);
}

// A table with no type may stand for any object, but not for a value type, whose members it lacks.
static bool is_of_kind(msl_load *load, msl_kind *kind, int object) {
  msl_job *job = &load->job;
  bool flag = false;
  if (kind->id == MSL_KIND_REF || !msl_is_object(lua_type(job->L, object)))
    return msl_is_object(lua_type(job->L, object));
  if (kind->id != MSL_KIND_TYPE) return lua_istable(job->L, object);
  if (msl_plan_of_kind(job, kind)->value && !msl_plan_of(job, object, &flag)) return false;
  return msl_plan_in(job, kind, object, &flag) != NULL;
}

// For a declared place that holds a name, or that refers to what another place has. Such an object
// exists before its frame has run, so it can be checked at once.
MS_OUT_OF_LINE msl_result read_named_as(msl_load *load, msl_kind *kind, msl_stored *stored) {
  lua_State *L = load->job.L;
  msl_result result = read_located(load, stored, 0);
  if (result != MSL_PUSHED && result != MSL_BEGUN) return result;
  msl_frame *frame = result == MSL_BEGUN ? load->begun : NULL;
  int object = frame ? frame->first : lua_gettop(L);
  if (lua_isnil(L, object) || is_of_kind(load, kind, object)) return result;
  if (!frame) lua_pop(L, 1);
  lua_pushfstring(L, "expected %s, found a reference to another type", kind->expected);
  msl_complain(load, MS_FIELD_MAP_FAILED, stored->node);
  if (frame) frame->outcome = MSL_WRONG;
  return frame ? MSL_BEGUN : MSL_WRONG;
}

// A list or map that is also an open class's instance is stored as that if such a place comes
// first.
MS_OUT_OF_LINE bool is_open_instance(msl_load *load, const msl_kind *kind,
                                     const msl_stored *stored) {
  const msl_plan *plan = msl_plan_of_stored(load, NULL, stored, &(int){0}, true);
  uint32_t others = stored->node->count - 2 - msl_has_marker(stored, MS_MARKER_ITEMS);
  return plan && plan->form == MSL_PLAN_OPEN && (kind->id == MSL_KIND_MAP || others == 0);
}

static msl_result read_ref(msl_load *load, const msl_kind *kind, ms_json_node *node,
                           msl_stored *stored) {
  if (node->kind == MS_JSON_STRING) return msl_read_reference(load, stored);
  if (stored->shared) return read_located(load, stored, 0);
  if (stored->type) {
    // Kept or migrated data spells an object out here once every other place has let go of it.
    lua_pushliteral(load->job.L, "this refers to an object that is no longer in the save");
    msl_warn(load, MS_FIELD_MAP_FAILED, node);
  } else if (node->kind != MS_JSON_NULL) {
    return msl_mismatch(load, node, kind->expected);
  }
  lua_pushnil(load->job.L);
  return MSL_PUSHED;
}

// Such a table was stored with all its raw members, so that is how a diff patches it.
MS_OUT_OF_LINE bool is_of_undeclared_subclass(msl_load *load, msl_kind *kind, int live) {
  msl_job *job = &load->job;
  if (!live || !lua_istable(job->L, live) || !msl_metatable_of(job->L, live) ||
      msl_cached_plan_of(job, live) || !msl_plan_of_kind(job, kind)->would_slice)
    return false;
  msl_push_constant(job, kind->plan->would_slice);
  lua_pushvalue(job->L, live);
  msl_push_constant(job, kind->source);
  lua_call(job->L, 2, 1);
  bool is = lua_toboolean(job->L, -1);
  lua_pop(job->L, 1);
  return is;
}

static msl_result read_declared(msl_load *load, msl_kind *kind, ms_json_node *node, int live) {
  msl_result result = MSL_WRONG;
  if (live && kind->id == MSL_KIND_TYPE &&
      msl_replace_bare_value(load, msl_plan_of_kind(&load->job, kind), node, live, &result))
    return result;
  msl_stored stored;
  msl_locate(load, node, &stored);
  if (kind->id == MSL_KIND_TYPE && !stored.type && msl_has_marker(&stored, MS_MARKER_DIFF) &&
      is_of_undeclared_subclass(load, kind, live))
    return read_located(load, &stored, live);
  bool is_undeclared_subclass =
      kind->id == MSL_KIND_TYPE && !stored.type && msl_has_marker(&stored, MS_MARKER_META);
  if (msl_origin_of(&stored) != MS_FROM_FILE || is_undeclared_subclass)
    return read_named_as(load, kind, &stored);
  live = unless_protected(load, &stored, live);
  if (kind->id == MSL_KIND_TYPE) return msl_read_typed(load, kind, &stored, live);
  if (kind->id == MSL_KIND_REF) return read_ref(load, kind, node, &stored);
  return stored.type && stored.shared && is_open_instance(load, kind, &stored)
             ? read_named_as(load, kind, &stored)
             : msl_read_table(load, kind, &stored, live);
}

static msl_result read_kind(msl_load *load, msl_kind *kind, ms_json_node *node, int live) {
  switch (kind->id) {
  case MSL_KIND_BOOL:
    if (node->kind != MS_JSON_TRUE && node->kind != MS_JSON_FALSE) break;
    lua_pushboolean(load->job.L, node->kind == MS_JSON_TRUE);
    return MSL_PUSHED;
  case MSL_KIND_INT:
  case MSL_KIND_UINT:
  case MSL_KIND_MASK: return msl_read_integer(load, kind, node, live);
  case MSL_KIND_REAL:
    if (!kind->keeps_integers || node->kind != MS_JSON_INTEGER || !msl_holds_integer(node->integer))
      return msl_read_real(load, kind, node);
    msl_pushint64(load->job.L, node->integer);
    return MSL_PUSHED;
  case MSL_KIND_STRING: return msl_read_string(load, node, kind->expected);
  case MSL_KIND_BYTES:
    if (node->kind == MS_JSON_STRING) return msl_read_base64(load, node);
    return msl_read_string(load, node, kind->expected);
  case MSL_KIND_CODED: return msl_read_coded(load, kind, node, live);
  case MSL_KIND_ASSET: return msl_read_asset(load, kind, node, live);
  case MSL_KIND_ANY:
    if (live && node->kind >= MS_JSON_ARRAY) msl_match(load, node, live);
    return read_any(load, node, live);
  case MSL_KIND_REF:
  case MSL_KIND_LIST:
  case MSL_KIND_MAP:
  case MSL_KIND_TYPE: return read_declared(load, kind, node, live);
  }
  return msl_mismatch(load, node, kind->expected);
}

// ---- Ways in

// False unless the first pass has built the value for this place, which it then pushes.
MS_OUT_OF_LINE bool take_ready(msl_load *load, const ms_json_node *node) {
  msl_record *record = msl_record_of(load, node);
  if (!record->ready || load->in_first_pass) return false;
  msl_push_kept(&load->job, record->ready);
  record->ready = 0;
  return true;
}

msl_result msl_read(msl_load *load, msl_kind *kind, ms_json_node *node, int live) {
  load->fuel--;
  if (node->kind >= MS_JSON_ARRAY && MS_UNLIKELY(node->notes & MSL_NOTE_RECORDED) &&
      take_ready(load, node))
    return MSL_PUSHED;
  return kind ? read_kind(load, kind, node, live) : read_any(load, node, live);
}

msl_result msl_read_into(msl_load *load, msl_kind *kind, ms_json_node *node, int target) {
  bool typed = kind && kind->id == MSL_KIND_TYPE;
  msl_stored stored;
  msl_locate(load, node, &stored);
  stored.in_place = true;
  ms_value_origin origin = msl_origin_of(&stored);
  bool table = stored.node->kind >= MS_JSON_ARRAY && origin == MS_FROM_FILE &&
               !msl_has_marker(&stored, MS_MARKER_NUMBER) &&
               !msl_has_marker(&stored, MS_MARKER_BYTES);
  if (origin == MS_FROM_PROGRAM && ms_marker_rules[stored.naming].live)
    return msl_read_supplied(load, &stored);
  if (table && target == MSL_ROOT && msl_targets_anchor(load)) {
    stored.naming = MS_MARKER_ANCHOR;
    return msl_read_supplied(load, &stored);
  }
  if (origin == MS_FROM_NAME && typed) return msl_mismatch(load, node, kind->expected);
  if (kind ? typed : stored.type != NULL) return msl_read_typed(load, kind, &stored, target);
  if (table && lua_istable(load->job.L, target)) return msl_read_table(load, kind, &stored, target);
  return msl_mismatch(load, node, "a table's members");
}

msl_result msl_read_own_data(msl_load *load, msl_kind *kind, ms_json_node *node, int live) {
  msl_stored stored;
  msl_locate(load, node, &stored);
  stored.present &= ~(MS_MARKER_BIT(MS_MARKER_TYPE) | MS_MARKER_BIT(MS_MARKER_ID));
  if (stored.naming != MS_MARKERS) stored.present &= ~MS_MARKER_BIT(stored.naming);
  stored = (msl_stored){node, .present = stored.present, .naming = MS_MARKERS, .own_data = true};
  if (msl_is_container_kind(kind)) return msl_read_table(load, kind, &stored, live);
  if (kind->id != MSL_KIND_TYPE) return msl_mismatch(load, node, kind->expected);
  return msl_read_object(load, msl_plan_of_kind(&load->job, kind), &stored, live);
}
