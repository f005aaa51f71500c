#include "bind/apply/objects.h"

#include "bind/apply/data.h"
#include "bind/apply/errors.h"
#include "bind/apply/fields.h"
#include "bind/apply/fill_rule.h"
#include "bind/apply/functions.h"
#include "bind/apply/instance.h"
#include "bind/apply/numbers.h"
#include "bind/apply/open.h"
#include "bind/apply/scene_frame.h"
#include "bind/apply/unknown.h"
#include "bind/apply/versions.h"

// ---- Where the object comes from

// For a component or a scene that has no live one to fill.
MS_OUT_OF_LINE msl_result fail_to_make(msl_load *load, const msl_plan *plan,
                                       const msl_stored *stored) {
  if (msl_has_marker(stored, MS_MARKER_DIFF) && !plan->read)
    return msl_lacks_base(load, stored->node);
  if (load->manner.for_converter) {
    // The converter may yet fill one with it, through `ctx:get`.
    msl_push_data(load, stored->node);
    return MSL_PUSHED;
  }
  lua_pushfstring(load->job.L,
                  "a %s cannot be made from nothing; use decode_into or load_into with a target "
                  "that has one here%s",
                  plan->name.bytes,
                  plan->form == MSL_PLAN_SCENE ? "" : ", or give its converter `create`");
  return msl_complain(load, MS_FIELD_MAP_FAILED, stored->node);
}

// Whether the first pass can do nothing for the object. It can build the values of a target's or an
// anchor's members. But whether a component has a live one to fill may change before the second
// pass.
static bool is_for_second_pass(const msl_plan *plan, const msl_stored *stored,
                               msl_treatment treatment) {
  if (plan->form == MSL_PLAN_SCENE || plan->layout) return true;
  return stored->in_place ? plan->read != 0 : plan->component || treatment != MSL_REPLACE;
}

static msl_result begin_object(msl_load *load, msl_plan *plan, const msl_stored *stored, int live) {
  lua_State *L = load->job.L;
  const msl_record *unfinished = msl_unfinished_record(load, stored->node);
  bool is_made = unfinished && unfinished->plan && !stored->in_place;
  msl_treatment treatment = is_made ? MSL_REPLACE : msl_treat(load, plan, stored, live);
  if (msl_is_building(load) && (unfinished || is_for_second_pass(plan, stored, treatment)))
    return msl_leave_node(load, stored->node);
  if (treatment == MSL_NO_TARGET) return fail_to_make(load, plan, stored);
  msl_instance_start start = {lua_gettop(L) + 1, plan, stored, treatment == MSL_FILL, live};
  if (start.populates) {
    lua_pushvalue(L, live);
  } else if (is_made) {
    start.plan = unfinished->plan;
    unfinished->value ? msl_push_kept(&load->job, unfinished->value) : lua_pushnil(L);
  } else if (!plan->read || (plan->create && plan->form == MSL_PLAN_FUNCTIONS)) {
    start.plan = msl_push_instance(load, plan, stored);
  } else {
    lua_pushnil(L); // only `read` can make it
  }
  if (plan->read) return msl_begin_function(load, &start);
  if (plan->form == MSL_PLAN_SCENE) return msl_begin_scene(load, &start);
  if (plan->form == MSL_PLAN_FIELDS) return msl_begin_fields(load, &start);
  return msl_begin_open(load, &start, msl_merges(load, stored, treatment));
}

// lua-cjson can be set to write an empty table as [], and a migration gives items as a list.
static bool holds_members(const msl_plan *plan, const msl_stored *stored) {
  if (stored->node->kind == MS_JSON_ARRAY) return plan->form == MSL_PLAN_OPEN;
  return stored->node->kind == MS_JSON_OBJECT && !msl_has_marker(stored, MS_MARKER_NUMBER) &&
         !msl_has_marker(stored, MS_MARKER_BYTES) && !msl_has_marker(stored, MS_MARKER_VALUE);
}

msl_result msl_read_object(msl_load *load, msl_plan *plan, const msl_stored *stored, int live) {
  if (MS_UNLIKELY(plan->unusual || msl_has_marker(stored, MS_MARKER_VERSION))) {
    msl_announce_plan(&load->job, plan);
    if (!msl_is_current(load, plan, stored)) return msl_read_outdated(load, plan, stored, live);
  }
  if (plan->form == MSL_PLAN_NUMBERS && !plan->read)
    return msl_read_numbers(load, plan, stored, live, false);
  if (!plan->read && !holds_members(plan, stored))
    return msl_mismatch(load, stored->node, plan->expected);
  return begin_object(load, plan, stored, live);
}

// ---- Which plan applies

MS_OUT_OF_LINE msl_plan *ask_for_plan(msl_load *load, const msl_kind *kind,
                                      const msl_stored *stored, int *live, bool quietly) {
  lua_State *L = load->job.L;
  int top = lua_gettop(L);
  msl_push_constant(&load->job, MSL_HOOK_PLAN_STORED);
  msl_push_text(load, stored->type);
  msl_push_or_nil(L, *live);
  lua_pushboolean(L, msl_has_marker(stored, MS_MARKER_BOUND));
  kind ? msl_push_constant(&load->job, kind->source) : lua_pushnil(L);
  lua_call(L, 4, 3); // the plan and whether `live` fits; or nil, unavailable, and why
  msl_plan *plan = lua_touserdata(L, top + 1);
  bool flag = lua_toboolean(L, top + 2);
  if (!plan && !quietly)
    msl_complain(load, flag ? MS_TYPE_UNAVAILABLE : MS_FIELD_MAP_FAILED, stored->node);
  if (!plan || !flag) *live = 0;
  lua_settop(L, top);
  return plan;
}

msl_plan *msl_plan_of_stored(msl_load *load, const msl_kind *kind, const msl_stored *stored,
                             int *live, bool quietly) {
  bool usual = !*live && !msl_has_marker(stored, MS_MARKER_BOUND);
  msl_word *word = usual ? msl_word_of(load, stored->type) : NULL;
  msl_plan *plan = !word                ? NULL
                   : !kind              ? word->plan
                   : word->kind == kind ? word->plan_in_kind
                                        : NULL;
  if (word && word->has_no_plan && !kind && quietly) return NULL;
  if (!plan) plan = ask_for_plan(load, kind, stored, live, quietly);
  if (word && kind) {
    word->kind = kind;
    word->plan_in_kind = plan;
  } else if (word) {
    word->plan = plan;
    word->has_no_plan = !plan;
  }
  int policy = load->manner.policy;
  return plan && !kind && policy ? msl_plan_under(&load->job, plan, policy) : plan;
}

// A save names any subclass, so a live one has come to this place since.
static bool replaces_subclass(msl_load *load, const msl_plan *declared, const msl_plan *own,
                              const msl_stored *stored) {
  return declared->component && !declared->read && load->merge == MSL_MERGE_NONE &&
         !msl_same_type(own, declared) && msl_treat_any(load, declared, stored, 0) == MSL_REPLACE;
}

// The plan for a member with no `$type`. Clears `*live` if that is of another type.
static msl_plan *declared_plan(msl_load *load, msl_kind *kind, const msl_stored *stored,
                               int *live) {
  msl_plan *plan = msl_plan_of_kind(&load->job, kind);
  if (!*live || plan->value) return plan;
  bool sliced = false;
  msl_plan *own = msl_plan_in(&load->job, kind, *live, &sliced);
  if (own && replaces_subclass(load, plan, own, stored)) own = NULL;
  if (!own) *live = 0;
  // A `read` that is only offered the live object is that of the declared type.
  bool offered = plan->read && !stored->in_place && !plan->component;
  return own && !offered && msl_treat(load, plan, stored, *live) == MSL_FILL ? own : plan;
}

// Pushes the live object that goes with this value, if it is not the one at `live`.
static int find_live(msl_load *load, const msl_kind *kind, const msl_stored *stored, int live) {
  lua_State *L = load->job.L;
  if ((kind || msl_trusts_place(load, stored)) && msl_object_or_none(L, live)) return live;
  const msl_record *record = stored->type ? msl_record_of(load, stored->node) : NULL;
  if (!record || !record->match) return 0;
  msl_push_kept(&load->job, record->match);
  return lua_gettop(L);
}

// For a `$type` that has no plan here, in a load that keeps what it does not know.
MS_OUT_OF_LINE msl_result read_unknown(msl_load *load, const msl_kind *kind,
                                       const msl_stored *stored, bool is_made) {
  if (!msl_push_stand_in(load, stored->node, false, stored->protected_live)) {
    msl_plan_of_stored(load, kind, stored, &(int){0}, false);
    return MSL_UNCHANGED;
  }
  if (!is_made) {
    msl_remember(load, stored->node, -1);
    return MSL_PUSHED;
  }
  lua_pop(load->job.L, 1);
  return msl_push_made(load, msl_record_of(load, stored->node));
}

// For a node that has been come upon before, and has not become a value.
MS_OUT_OF_LINE msl_result await_object(msl_load *load, ms_json_node *node) {
  switch (msl_record_of(load, node)->progress) {
  case MSL_FILLING: return msl_wait_for(load, node);
  case MSL_FAILED: return MSL_WRONG;
  default: return MSL_NOTHING;
  }
}

static bool may_be_held_twice(const msl_load *load, const msl_plan *plan,
                              const msl_stored *stored) {
  return plan->component && !stored->in_place && !plan->read && !plan->value &&
         plan->form != MSL_PLAN_SCENE && !msl_is_building(load);
}

MS_OUT_OF_LINE msl_result fail_to_part(msl_load *load, const msl_plan *plan, ms_json_node *node) {
  lua_pushfstring(load->job.L,
                  "the live %s here is also at a place for which the file has another; give its "
                  "converter a `create` whose result this place can hold",
                  plan->name.bytes);
  return msl_complain(load, MS_FIELD_MAP_FAILED, node);
}

static msl_result read_found(msl_load *load, msl_kind *kind, msl_stored *stored, int live,
                             bool is_made) {
  ms_json_node *node = stored->node;
  msl_plan *plan = NULL;
  // An undeclared place is read as a type only because it names one.
  if (kind ? stored->type != NULL : !is_made) {
    bool keeps = load->manner.unknown == MSL_UNKNOWN_KEEP && !stored->in_place;
    plan = msl_plan_of_stored(load, kind, stored, &live, keeps);
    if (!plan) return keeps ? read_unknown(load, kind, stored, is_made) : MSL_UNCHANGED;
  }
  if (is_made) return msl_push_made(load, msl_record_of(load, node));
  msl_result result = stored->shared && node->notes & MSL_NOTE_RECORDED && !stored->in_place
                          ? await_object(load, node)
                          : MSL_NOTHING;
  if (result != MSL_NOTHING) return result;
  if (!plan) plan = declared_plan(load, kind, stored, &live);
  if (live && may_be_held_twice(load, plan, stored)) {
    msl_treatment treatment = msl_claim_component(load, plan, stored, live);
    if (treatment == MSL_NO_TARGET) return fail_to_part(load, plan, node);
    if (treatment == MSL_REPLACE) live = 0;
    if (!live && kind && !stored->type) plan = msl_plan_of_kind(&load->job, kind);
  }
  if (stored->in_place && !live) {
    lua_pushfstring(load->job.L, "this is a %s, and the target is not", plan->name.bytes);
    return msl_complain(load, MS_FIELD_MAP_FAILED, node);
  }
  result = msl_read_object(load, plan, stored, live);
  if (result == MSL_UNCHANGED && live) {
    lua_pushvalue(load->job.L, live);
    result = MSL_PUSHED;
  }
  if (result == MSL_PUSHED && plan->value && (stored->shared || load->manner.for_converter) &&
      node->kind >= MS_JSON_ARRAY)
    msl_remember(load, node, -1);
  return result;
}

// Only an object of the same sort can be shared with a declared place. And a migration may move an
// instance with no `$type` to `$deep`, where it looks like a shared table.
static bool takes_what_is_made(const msl_plan *declared, const msl_stored *stored) {
  if (stored->in_place || stored->node->kind < MS_JSON_ARRAY) return false;
  if (!declared || stored->type) return true;
  return !declared->value && stored->node->kind == MS_JSON_OBJECT &&
         !(stored->node->flags & MS_INDEX_ONE_PLACE);
}

msl_result msl_read_typed(msl_load *load, msl_kind *kind, msl_stored *stored, int live) {
  lua_State *L = load->job.L;
  const msl_plan *declared = kind ? msl_plan_of_kind(&load->job, kind) : NULL;
  if (declared && declared->form == MSL_PLAN_NUMBERS && !(stored->node->flags & MS_JSON_MARKED))
    return msl_read_numbers(load, declared, stored, msl_object_or_none(L, live), false);
  if (declared && stored->node->kind == MS_JSON_NULL)
    return msl_mismatch(load, stored->node, kind->expected);
  bool is_made = takes_what_is_made(declared, stored) && msl_made_record(load, stored->node);
  int top = lua_gettop(L);
  int found = is_made ? 0 : find_live(load, kind, stored, live);
  msl_result result = read_found(load, kind, stored, found, is_made);
  return found > top ? msl_pop_after(load, found, result) : result;
}
