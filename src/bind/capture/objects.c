#include "bind/capture/objects.h"

#include "bind/capture/misfits.h"
#include "bind/capture/names.h"
#include "bind/capture/plans.h"
#include "bind/capture/sequence.h"
#include "bind/capture/tables.h"
#include "bind/capture/twins.h"
#include "bind/capture/values.h"
#include "bind/objects/wide.h"

// `{ kind, value }` from `ctx:write`, or `{ nil, value }` for a live value within plain data.
static void capture_placeholder(msl_capture *capture, uint32_t number, int placeholder) {
  lua_State *L = capture->job.L;
  const msl_seen *seen = msl_seen_at(capture, number);
  bool in_data = capture->setting.mode == MSL_MODE_DATA;
  if (capture->setting.mode == MSL_MODE_JSON)
    msl_fail_capture(capture, "expected plain data, found a result of ctx:write");
  capture->setting.mode = MSL_MODE_LIVE;
  capture->setting.fresh = capture->hurrying ? seen->setting.fresh : 0;
  if (!in_data) msl_count_nested(capture);
  msl_node(capture, seen->node)->flags |= MS_NODE_UNTRACKED | (in_data ? MS_NODE_DATA : 0);
  msl_begin_row(capture, seen->node, MS_FORM_VALUE);
  msl_rawgeti(L, placeholder, 1);
  int type = msl_rawgeti(L, placeholder, 2);
  msl_kind *kind = msl_to_kind(&capture->job, placeholder + 1);
  if (!kind && !lua_isnil(L, placeholder + 1))
    msl_fail_capture(capture, "this result of ctx:write has been changed, or is from other rules");
  msl_capture_value(capture, kind, placeholder + 2, type);
  lua_pop(L, 2);
}

static bool claims_items(lua_State *L, int proxy) {
  luaL_callmeta(L, proxy, "__len");
  bool claims = lua_tonumber(L, -1) > 0;
  lua_pop(L, 1);
  return claims;
}

static bool capture_json_integer(msl_capture *capture, uint32_t node, int index) {
  if (!capture->job.runner->exact_json) return false;
  msl_node(capture, node)->flags |= MS_NODE_DATA;
  msl_begin_row(capture, node, MS_FORM_VALUE);
  return msl_capture_boxed(capture, &(msl_kind){.id = MSL_KIND_INT, .bits = 64}, index);
}

static bool capture_wide(msl_capture *capture, uint32_t node, int index) {
  const msl_wide *wide = msl_to_wide(capture->job.L, index);
  if (!wide) return false;
  uint64_t bits = wide->negative ? 0 - wide->magnitude : wide->magnitude;
  msl_node(capture, node)->flags |= MS_NODE_DATA | MS_NODE_UNTRACKED;
  msl_begin_row(capture, node, MS_FORM_VALUE);
  msl_put(capture, ms_put_cell, wide->negative ? MS_CELL_INT64 : MS_CELL_UINT64, &bits,
          sizeof bits);
  return true;
}

static void capture_plain_data(msl_capture *capture, uint32_t node, int index) {
  lua_State *L = capture->job.L;
  if (lua_type(L, index) == LUA_TUSERDATA && capture_wide(capture, node, index)) return;
  if (lua_type(L, index) == MSL_TCDATA && capture_json_integer(capture, node, index)) return;
  if (!lua_istable(L, index)) msl_fail_kind(capture, "plain data", index);
  if (msl_has_metafield(L, index, "__pairs"))
    msl_fail_capture(capture, "expected plain data, found a proxy with __pairs");
  bool lists = msl_has_metafield(L, index, "__len") && msl_has_metafield(L, index, "__index");
  if (lists && msl_rawlen(L, index) == 0 && claims_items(L, index))
    msl_fail_capture(capture, "expected plain data, found a proxy with __len and __index");
  const void *metatable = msl_metatable_of(L, index);
  if (metatable && metatable != capture->job.runner->list_mark && lua_istable(L, MSL_SESSION)) {
    lua_pushboolean(L, true);
    lua_setfield(L, MSL_SESSION, "has_metatables");
  }
  if (!lists && capture->setting.mode == capture->job.mode) msl_learn_class(capture, NULL, index);
  msl_capture_table(capture, node, NULL, index);
}

// A value type that has `write` is printed at each of its places.
static msl_plan *untrack_value(msl_capture *capture, uint32_t node, msl_plan *plan) {
  if (!plan->value || plan->form != MSL_PLAN_FUNCTIONS) return plan;
  msl_node(capture, node)->flags |= MS_NODE_UNTRACKED;
  capture->has_written_values = true;
  msl_count_value(capture);
  return plan;
}

static msl_plan *plan_in_field(msl_capture *capture, uint32_t number, int object) {
  msl_job *job = &capture->job;
  msl_kind *kind = msl_seen_at(capture, number)->kind;
  bool sliced = false;
  if (kind->plan && kind->plan->value)
    return untrack_value(capture, msl_seen_at(capture, number)->node, kind->plan);
  msl_plan *plan = msl_plan_in(job, kind, object, &sliced);
  if (!plan) {
    msl_push_constant(job, MSL_HOOK_TYPE_NAME);
    lua_pushvalue(job->L, object);
    lua_pushboolean(job->L, true);
    lua_call(job->L, 2, 1);
    msl_fail_capture(capture, "expected %s, found %s", kind->expected, lua_tostring(job->L, -1));
  }
  if (sliced) msl_slice(capture, number);
  if (!msl_same_type(plan, kind->plan) ||
      (plan->form == MSL_PLAN_SCENE && !msl_is_root(capture, number)))
    msl_node(capture, msl_seen_at(capture, number)->node)->flags |= MS_NODE_TAGGED;
  return plan;
}

// Returns the plan that is still to be run, if any.
static msl_plan *follow(msl_capture *capture, uint32_t node, msl_naming naming) {
  if (naming == MSL_MEMBERS) {
    msl_capture_table(capture, node, NULL, lua_gettop(capture->job.L));
    lua_pop(capture->job.L, 1);
  }
  if (naming != MSL_PLANNED) return NULL;
  msl_node(capture, node)->flags |= MS_NODE_TAGGED;
  return msl_plan_of_node(msl_node(capture, node));
}

static msl_plan *open_undeclared(msl_capture *capture, uint32_t number, int object) {
  msl_job *job = &capture->job;
  uint32_t node = msl_seen_at(capture, number)->node;
  bool plain = false;
  msl_plan *plan =
      msl_is_object(lua_type(job->L, object)) ? msl_plan_of(job, object, &plain) : NULL;
  if (plain) {
    msl_capture_table(capture, node, NULL, object);
    return NULL;
  }
  if (!plan && msl_visit_native_list(capture, node, object)) return NULL;
  if (!plan) {
    msl_naming naming = msl_store_by_name(capture, number, object, true);
    if (naming != MSL_UNNAMED) return follow(capture, node, naming);
    // This fails the save only if it is printed, since a twin or a scene may yet store the object.
    msl_node(capture, node)->form = MS_FORM_UNCONVERTED;
    capture->may_not_print = true;
    return NULL;
  }
  if (capture->setting.policy) plan = msl_plan_under(job, plan, capture->setting.policy);
  // The root is stored bare: its reader is told the type.
  if (!msl_is_root(capture, number)) msl_node(capture, node)->flags |= MS_NODE_TAGGED;
  return untrack_value(capture, node, plan);
}

static msl_plan *open_live(msl_capture *capture, uint32_t number, int object) {
  msl_kind *kind = msl_seen_at(capture, number)->kind;
  uint32_t node = msl_seen_at(capture, number)->node;
  if (kind && kind->id != MSL_KIND_TYPE) msl_node(capture, node)->flags |= MS_NODE_DECLARED;
  msl_naming naming = msl_store_by_name(capture, number, object, false);
  if (naming != MSL_UNNAMED) return follow(capture, node, naming);
  if (!kind) return open_undeclared(capture, number, object);
  if (kind->id == MSL_KIND_TYPE) {
    bool is_cut = !msl_is_root(capture, number) && msl_would_slice(capture, kind, object);
    return (is_cut ? open_undeclared : plan_in_field)(capture, number, object);
  }
  if (kind->id == MSL_KIND_REF) {
    msl_node(capture, node)->form = MS_FORM_PROMISE;
    msl_node(capture, node)->flags |= MS_NODE_SHARED;
    capture->has_twins = true;
  } else {
    msl_capture_container(capture, node, kind, object);
  }
  return NULL;
}

msl_plan *msl_open_seen(msl_capture *capture, uint32_t number) {
  lua_State *L = capture->job.L;
  msl_before_lua(capture);
  msl_need_stack(&capture->job);
  msl_start_visit(capture, number);
  const msl_seen *seen = msl_seen_at(capture, number);
  uint32_t node = seen->node;
  uint32_t meetings = capture->meetings;
  msl_node(capture, node)->form = MS_FORM_ERROR;
  msl_push_kept(&capture->job, msl_node(capture, node)->live_id);
  int object = lua_gettop(L);
  msl_plan *plan = NULL;
  if (seen->planned) {
    plan = msl_plan_of_node(msl_node(capture, node));
  } else if (!seen->kind && msl_metatable_of(L, object) == capture->job.runner->placeholder) {
    capture_placeholder(capture, number, object);
  } else if (capture->setting.mode == MSL_MODE_LIVE) {
    plan = open_live(capture, number, object);
  } else {
    capture_plain_data(capture, node, object);
  }
  assert(lua_gettop(L) == object);
  msl_seen_at(capture, number)->flat = meetings == capture->meetings;
  if (!plan) return NULL;
  msl_node(capture, node)->layout = &plan->stored;
  bool has_twins = msl_seen_at(capture, number)->has_twins;
  return has_twins && msl_share_row(capture, node, lua_topointer(L, object)) ? NULL : plan;
}
