#include "bind/apply/versions.h"

#include "bind/apply/data.h"

bool msl_is_current(msl_load *load, const msl_plan *plan, const msl_stored *stored) {
  lua_State *L = load->job.L;
  ms_json_node *version = msl_marker_of(stored, MS_MARKER_VERSION);
  if (!version) return plan->version == 1;
  if (version->kind == MS_JSON_INTEGER && plan->version > 0 && version->integer >= 1 &&
      version->integer <= plan->version)
    return version->integer == plan->version;
  msl_push_constant(&load->job, MSL_HOOK_IS_CURRENT);
  msl_push_constant(&load->job, plan->source);
  msl_push_data_as(load, version, MSL_AS_DATA);
  load->offset = stored->node->offset;
  lua_call(L, 2, 1);
  bool current = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return current;
}

bool msl_shares_anything(const ms_json_node *node, bool inside) {
  if (node->kind < MS_JSON_ARRAY) return false;
  for (const ms_json_node *inner = node + inside; inner < node + node->span; inner++) {
    if (inner->flags & (MS_INDEX_HAS_ID | MS_INDEX_REFERENCE)) return true;
  }
  return false;
}

msl_result msl_read_outdated(msl_load *load, const msl_plan *plan, const msl_stored *stored,
                             int live) {
  lua_State *L = load->job.L;
  ms_json_node *node = stored->node;
  if (msl_is_building(load)) return MSL_LEFT;
  msl_push_plan_hook(load, MSL_HOOK_READ_OUTDATED, plan);
  msl_shares_anything(node, false) ? lua_pushnil(L) : msl_push_data_as(load, node, MSL_AS_DATA);
  msl_push_or_nil(L, plan->component || plan->part || stored->in_place ? live : 0);
  load->offset = node->offset;
  lua_call(L, 4, 1);
  return MSL_PUSHED;
}
