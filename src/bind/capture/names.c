#include "bind/capture/names.h"

#include "bind/capture/tables.h"
#include "bind/scene/components.h"

// What `locate` returns, from the stack position of its advice.
enum { SCENE_ID = 1, SCENE_NUMBER, SCENE_COMPONENTS };
enum { MARKER = 1, MARKER_VALUE, CONTENTS, BY_METATABLE, RESULTS };
enum { SEQUEL = BY_METATABLE }; // of an `$anchor`; the session keeps it from the collector

static void refuse(msl_capture *capture, uint32_t node) {
  msl_node(capture, node)->form = MS_FORM_UNCONVERTED;
  capture->may_not_print = true;
}

static void put_any(msl_capture *capture, int index) {
  int type = lua_type(capture->job.L, index);
  msl_item item = msl_item_at(capture->job.L, index, type);
  if (!msl_put_scalar(capture, &item)) msl_meet(capture, NULL, index, type);
}

static void store_reference(msl_capture *capture, uint32_t node, int object, int advice) {
  lua_State *L = capture->job.L;
  uint32_t scene = (uint32_t)lua_tointeger(L, advice + SCENE_NUMBER);
  if (lua_isnil(L, advice + SCENE_COMPONENTS)) {
    lua_pushnil(L);
  } else {
    msl_push_component_keys(&capture->job, advice + SCENE_COMPONENTS, &capture->components);
    lua_pushvalue(L, object);
    lua_rawget(L, -2);
  }
  if (scene > capture->snapshot.scenes) capture->snapshot.scenes = scene;
  msl_begin_row(capture, node, MS_FORM_REFERENCE);
  msl_put_bytes(capture, &scene, sizeof scene);
  put_any(capture, advice + SCENE_ID);
  put_any(capture, lua_gettop(L));
}

static msl_naming store_marked(msl_capture *capture, uint32_t node, int object, int advice) {
  lua_State *L = capture->job.L;
  msl_text name = msl_to_text(L, advice + MARKER);
  ms_marker marker = ms_marker_named(name.bytes, name.size);
  // A diff is made by comparing texts, so each place there has the whole name.
  if (marker == MS_MARKER_NAME && !capture->snapshot.for_diff)
    msl_node(capture, node)->flags |= MS_NODE_ABRIDGED;
  msl_put_marker(capture, node, marker == MS_MARKER_NAME ? MS_MARKER_RESOURCE : marker);
  put_any(capture, advice + MARKER_VALUE);
  if (marker == MS_MARKER_META && lua_toboolean(L, advice + BY_METATABLE))
    msl_learn_class(capture, NULL, object);
  if (marker == MS_MARKER_ANCHOR && lua_type(L, advice + SEQUEL) == LUA_TSTRING) {
    ms_span *sequel = &capture->snapshot.sequel;
    sequel->at = lua_tolstring(L, advice + SEQUEL, &sequel->size);
    msl_count_string(capture, sequel->size);
    msl_node(capture, node)->flags |= MS_NODE_CONTINUED;
  }
  const msl_plan *plan = lua_touserdata(L, advice + CONTENTS);
  if (plan) msl_node(capture, node)->layout = &plan->stored;
  if (!lua_isnil(L, advice + CONTENTS)) {
    lua_pushvalue(L, advice + CONTENTS);
    return plan ? MSL_PLANNED : MSL_MEMBERS;
  }
  msl_begin_row(capture, node, MS_FORM_TABLE);
  msl_put_bytes(capture, &(ms_table_head){0}, sizeof(ms_table_head));
  return MSL_DONE;
}

// For what stands in for a stored value that the rules do not know.
static msl_naming store_data(msl_capture *capture, uint32_t node, int data) {
  capture->setting.mode = MSL_MODE_DATA;
  if (lua_istable(capture->job.L, data)) {
    lua_pushvalue(capture->job.L, data);
    return MSL_MEMBERS;
  }
  msl_begin_row(capture, node, MS_FORM_VALUE);
  msl_node(capture, node)->flags |= MS_NODE_DATA;
  put_any(capture, data);
  return MSL_DONE;
}

static const char *place_of(const msl_capture *capture, uint32_t number, bool last_chance) {
  const msl_kind *kind = msl_seen_at(capture, number)->kind;
  if (last_chance) return "unconverted";
  if (kind && kind->id == MSL_KIND_REF) return "ref";
  if (msl_is_root(capture, number)) return "root";
  return kind && msl_is_container_kind(kind) ? "contents" : "value";
}

msl_naming msl_store_by_name(msl_capture *capture, uint32_t number, int index, bool last_chance) {
  enum { NONE, WAIT, REFERENCE, REFUSED, DATA, TABLE, MARKED };
  static const char *const advices[] = {"none", "wait",  "reference", "refused",
                                        "data", "table", "marked",    NULL};
  msl_job *job = &capture->job;
  lua_State *L = job->L;
  uint32_t node = msl_seen_at(capture, number)->node;
  if (!last_chance && !capture->checking && !msl_is_named(job, index)) return MSL_UNNAMED;
  int advice = lua_gettop(L) + 1;
  msl_push_session_hook(job, MSL_HOOK_LOCATE);
  lua_pushvalue(L, index);
  lua_pushstring(L, place_of(capture, number, last_chance));
  lua_pushboolean(L, msl_seen_at(capture, number)->waited);
  lua_call(L, 4, RESULTS);
  msl_naming naming = MSL_DONE;
  switch (luaL_checkoption(L, advice, "none", advices)) {
  case NONE: naming = MSL_UNNAMED; break;
  case WAIT: msl_wait_for_scenes(capture, number); break;
  case REFERENCE: store_reference(capture, node, index, advice); break;
  case REFUSED: refuse(capture, node); break;
  case DATA: naming = store_data(capture, node, advice + 1); break;
  case TABLE:
    lua_pushvalue(L, advice + 1);
    naming = MSL_MEMBERS;
    break;
  default: naming = store_marked(capture, node, index, advice);
  }
  if (naming == MSL_MEMBERS) lua_replace(L, advice);
  lua_settop(L, naming == MSL_MEMBERS ? advice : advice - 1);
  if (naming == MSL_DONE && msl_seen_at(capture, number)->visited)
    msl_node(capture, node)->flags |= MS_NODE_UNTRACKED;
  return naming;
}
