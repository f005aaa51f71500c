#include "bind/apply/fill_rule.h"

#include "bind/apply/data.h"

// Gives the live object at `key` to the stored one, or else returns the node that has it already.
static ms_json_node *rival_for(msl_load *load, const msl_stored *stored, int key) {
  lua_State *L = load->job.L;
  msl_need_table(&load->job, MSL_MADE);
  lua_pushvalue(L, key);
  msl_rawget(L, MSL_MADE);
  ms_json_node *rival = lua_touserdata(L, -1);
  lua_pop(L, 1);
  if (rival) return rival == stored->node ? NULL : rival;
  lua_pushvalue(L, key);
  lua_pushlightuserdata(L, stored->node);
  lua_rawset(L, MSL_MADE);
  return NULL;
}

// A live table takes one stored table at most, or else two would run together.
static bool claim(msl_load *load, const msl_stored *stored, int live) {
  return !rival_for(load, stored, live);
}

static bool hold_the_same(msl_load *load, ms_json_node *a, ms_json_node *b) {
  lua_State *L = load->job.L;
  msl_push_constant(&load->job, MSL_HOOK_SAME_DATA);
  msl_push_data_as(load, a, MSL_AS_PREVIEW);
  msl_push_data_as(load, b, MSL_AS_PREVIEW);
  lua_call(L, 2, 1);
  bool same = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return same;
}

msl_treatment msl_claim_component(msl_load *load, const msl_plan *plan, const msl_stored *stored,
                                  int live) {
  lua_State *L = load->job.L;
  int top = lua_gettop(L);
  if (load->job.runner->identifies) {
    msl_push_constant(&load->job, MSL_HOOK_ADDRESS_OF);
    lua_pushvalue(L, live);
    lua_call(L, 1, 1);
  }
  bool has_address = lua_gettop(L) > top && !lua_isnil(L, -1);
  ms_json_node *rival = rival_for(load, stored, has_address ? top + 1 : live);
  lua_settop(L, top);
  if (!rival) return MSL_FILL;
  // An object with an address has this plan because its place would take no new one.
  if (!has_address && msl_treat_any(load, plan, stored, 0) == MSL_REPLACE) return MSL_REPLACE;
  return hold_the_same(load, rival, stored->node) ? MSL_FILL : MSL_NO_TARGET;
}

// Tables with string keys and instances of one class merge. Lists do not.
static bool merges_deeply(msl_load *load, const msl_plan *plan, const msl_stored *stored,
                          int live) {
  lua_State *L = load->job.L;
  if (load->merge != MSL_MERGE_DEEP || load->manner.for_converter || !live) return false;
  if (stored->node->kind != MS_JSON_OBJECT) return false;
  bool plain = false;
  const msl_plan *own = msl_object_or_none(L, live) ? msl_plan_of(&load->job, live, &plain) : NULL;
  if (plan) return own && msl_same_type(own, plan) && claim(load, stored, live);
  bool alike = plain || (!own && lua_istable(L, live) && msl_has_marker(stored, MS_MARKER_META));
  return alike && !msl_has_marker(stored, MS_MARKER_ITEMS) &&
         !msl_has_marker(stored, MS_MARKER_PAIRS) && msl_rawlen(L, live) == 0 &&
         claim(load, stored, live);
}

static msl_treatment treat_table(msl_load *load, const msl_stored *stored, int live) {
  bool diff = msl_has_marker(stored, MS_MARKER_DIFF);
  if (diff && !msl_table_or_none(load->job.L, live)) return MSL_NO_TARGET;
  if (stored->in_place || merges_deeply(load, NULL, stored, live)) return MSL_FILL;
  if (!diff) return MSL_REPLACE;
  // Migrated text has `"$diff":"shared"` where the patch had an id.
  bool was_shared = msl_marker_of(stored, MS_MARKER_DIFF)->kind == MS_JSON_STRING;
  return stored->shared || was_shared ? MSL_FILL : MSL_PATCH_COPY;
}

msl_treatment msl_treat_any(msl_load *load, const msl_plan *plan, const msl_stored *stored,
                            int live) {
  bool diff = msl_has_marker(stored, MS_MARKER_DIFF);
  if (!plan) return treat_table(load, stored, live);
  // Many objects may share one value, so it is changed only if it is itself the target.
  if (plan->form == MSL_PLAN_NUMBERS) return stored->in_place ? MSL_FILL : MSL_REPLACE;
  if (stored->in_place || (diff && !plan->read)) return live ? MSL_FILL : MSL_NO_TARGET;
  if (plan->component && live) return MSL_FILL;
  // One that has `create` is made only once no `ctx:get` can still supply a live one.
  if (plan->component)
    return plan->create && !load->manner.for_converter ? MSL_REPLACE : MSL_NO_TARGET;
  // `read` is offered the live object unless `create` makes it another.
  if (plan->read && (plan->value || !plan->create)) return live ? MSL_FILL : MSL_REPLACE;
  return !plan->read && merges_deeply(load, plan, stored, live) ? MSL_FILL : MSL_REPLACE;
}
