#include "bind/apply/names.h"

#include "bind/apply/errors.h"
#include "bind/apply/frames.h"
#include "bind/apply/scalars.h"
#include "bind/apply/scenes.h"
#include "bind/apply/unknown.h"
#include "bind/scene/components.h"
#include "bind/vm/request.h"

static void push_find(msl_load *load, const char *marker, const ms_json_node *name,
                      msl_word *word) {
  msl_need_stack(&load->job);
  msl_push_session_hook(&load->job, MSL_HOOK_FIND);
  lua_pushstring(load->job.L, marker);
  if (word && word->text) {
    msl_push_kept(&load->job, word->text);
    return;
  }
  name ? msl_push_text(load, name) : lua_pushnil(load->job.L);
  if (word) word->text = msl_keep(&load->job, -1);
}

// Pushes the component of the list that has this key, or nil. Returns whether there is one.
static bool push_component(msl_load *load, int list, const ms_json_node *key) {
  lua_State *L = load->job.L;
  msl_push_component_keys(&load->job, list, &load->components);
  msl_push_constant(&load->job, MSL_HOOK_CURRENT_KEY);
  msl_push_text(load, key);
  lua_call(L, 1, 1);
  bool found = msl_rawget(L, -2) != LUA_TNIL;
  lua_remove(L, -2);
  return found;
}

// The results of `find` are on top of the stack: a list of components, and their scene's part in
// the load if it has one. Puts the component in the list's place.
static void pick_component(msl_load *load, const ms_json_node *id, const ms_json_node *key) {
  lua_State *L = load->job.L;
  int list = lua_gettop(L) - 1;
  if (!push_component(load, list, key) && !lua_isnil(L, list + 1) &&
      msl_make_ahead(load, list + 1, id, key))
    push_component(load, list, key);
  lua_replace(L, list);
  lua_settop(L, list + 1);
}

static msl_result read_scene_reference(msl_load *load, const msl_stored *stored) {
  lua_State *L = load->job.L;
  const ms_json_node *id = stored->present ? msl_marker_of(stored, MS_MARKER_OBJECT) : stored->node;
  const ms_json_node *key = msl_marker_of(stored, MS_MARKER_COMPONENT);
  const ms_json_node *number = msl_marker_of(stored, MS_MARKER_SCENE);
  if (id->kind == MS_JSON_NULL) {
    lua_pushnil(L);
    return MSL_PUSHED;
  }
  if (msl_is_building(load)) return MSL_LEFT;
  push_find(load, "$object", id, NULL);
  msl_pushint64(L, number ? number->integer : 1);
  lua_pushboolean(L, key != NULL);
  lua_call(L, 5, 2);
  if (key && lua_istable(L, -2)) pick_component(load, id, key);
  lua_pop(L, 1);
  if (lua_isboolean(L, -1)) { // the file lists it as destroyed
    lua_pop(L, 1);
    lua_pushnil(L);
    return MSL_PUSHED;
  }
  if (!lua_isnil(L, -1)) return MSL_PUSHED;
  if (msl_push_stand_in(load, stored->node, true, 0)) {
    lua_remove(L, -2);
    return MSL_PUSHED;
  }
  int top = lua_gettop(L);
  msl_push_text(load, id);
  if (key) msl_push_text(load, key);
  lua_pushfstring(L, "a dangling reference: the scene has no %s under the id '%s'",
                  key ? lua_tostring(L, top + 2) : "`object`", lua_tostring(L, top + 1));
  lua_replace(L, top);
  lua_settop(L, top);
  return msl_complain(load, MS_FIELD_MAP_FAILED, stored->node);
}

void msl_push_names(lua_State *L, const ms_json_tape *tape, const ms_index *index) {
  size_t count = MS_COUNT(ms_name, index->names);
  lua_createtable(L, 2 * (int)count, 0);
  for (size_t i = 0; i < 2 * count; i++) {
    const ms_json_node *text =
        ms_json_root(tape) + MS_ARRAY(ms_name, index->names)[i / 2].key + i % 2;
    lua_pushlstring(L, ms_json_string(tape, text), text->size);
    msl_rawseti(L, -2, i + 1);
  }
}

// Pushes the four results of `find`, or nothing if it finds none.
static bool find(msl_load *load, const msl_stored *stored) {
  lua_State *L = load->job.L;
  const ms_marker_rule *rule = &ms_marker_rules[stored->naming];
  int found = lua_gettop(L) + 1;
  load->offset = stored->node->offset;
  load->fuel -= MSL_FUEL_OF_A_CALL;
  const ms_json_node *name = msl_marker_of(stored, (ms_marker)stored->naming);
  push_find(load, rule->name, name,
            stored->naming == MS_MARKER_FUNCTION ? msl_word_of(load, name) : NULL);
  lua_pushboolean(L, stored->in_place);
  lua_pushboolean(L, msl_is_building(load) && load->deadline > 0);
  lua_call(L, 5, 4);
  if (!lua_isnil(L, found)) return true;
  if (load->manner.strict && rule->names) {
    msl_push_session_hook(&load->job, MSL_HOOK_LIST_MISSING); // raises
    msl_push_names(L, &load->tape, &load->index);
    lua_call(L, 2, 0);
  }
  lua_settop(L, found + 1);
  msl_complain(load, rule->names ? MS_RESOURCE_UNAVAILABLE : MS_FIELD_MAP_FAILED, stored->node);
  lua_pop(L, 1);
  return false;
}

msl_result msl_read_reference(msl_load *load, const msl_stored *stored) {
  lua_State *L = load->job.L;
  if (stored->naming == MS_MARKERS || stored->naming == MS_MARKER_OBJECT)
    return read_scene_reference(load, stored);
  msl_word *name = stored->naming == MS_MARKER_RESOURCE && stored->node->count == 1
                       ? msl_word_of(load, stored->node + 2)
                       : NULL;
  if (name && name->resource) {
    msl_push_kept(&load->job, name->resource);
  } else if (find(load, stored)) {
    lua_pop(L, 3);
    if (name) name->resource = msl_keep(&load->job, -1);
  } else {
    lua_pushnil(L);
  }
  return MSL_PUSHED;
}

void msl_push_supplied(msl_load *load, const msl_stored *stored) {
  if (!find(load, stored)) {
    lua_settop(load->job.L, lua_gettop(load->job.L) + 3);
    return;
  }
  // The last is the function that puts back what the second changes, if C is not to log that.
  if (lua_isnil(load->job.L, -1) || msl_is_building(load)) {
    lua_pop(load->job.L, 1);
  } else {
    msl_log_call(&load->job, &load->undo);
  }
}

bool msl_has_anchor(msl_load *load, const ms_json_node *name) {
  push_find(load, "$anchor", name, NULL);
  lua_call(load->job.L, 3, 1);
  bool found = !lua_isnil(load->job.L, -1);
  lua_pop(load->job.L, 1);
  return found;
}

bool msl_targets_anchor(const msl_load *load) {
  lua_State *L = load->job.L;
  return !lua_isnil(L, MSL_SESSION) && msl_request_flag(L, MSL_SESSION, "targets_anchor");
}

bool msl_ask_if_protected(msl_load *load, int live) {
  lua_State *L = load->job.L;
  msl_need_stack(&load->job);
  msl_push_session_hook(&load->job, MSL_HOOK_PROTECTS);
  lua_pushvalue(L, live);
  lua_call(L, 2, 1);
  bool protects = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return protects;
}

bool msl_restore(msl_load *load, const msl_kind *kind, int live) {
  lua_State *L = load->job.L;
  msl_push_constant(&load->job, kind->restore);
  lua_insert(L, -2);
  if (live) lua_pushvalue(L, live);
  lua_call(L, live ? 2 : 1, 1);
  if (!lua_isnil(L, -1)) return true;
  lua_pop(L, 1);
  return false;
}

// The live asset stays. That is the stored one if it has the same name.
static msl_result miss_asset(msl_load *load, const msl_kind *kind, ms_json_node *node, int live) {
  lua_State *L = load->job.L;
  if (live) {
    msl_push_constant(&load->job, kind->store);
    lua_pushvalue(L, live);
    bool is_same = lua_pcall(L, 1, 1, 0) == 0 && lua_type(L, -1) == LUA_TSTRING &&
                   node->kind == MS_JSON_STRING && msl_key_is(load, node, msl_to_text(L, -1));
    lua_pop(L, 1);
    if (is_same) return MSL_UNCHANGED;
  }
  lua_pushfstring(L, "%s this asset, so %s",
                  load->job.runner->finds_assets ? "host.find_asset does not find"
                                                 : "there is no host.find_asset to find",
                  live ? "the live one stays" : "it is left out");
  msl_warn(load, MS_FIELD_MAP_FAILED, node);
  return MSL_UNCHANGED;
}

msl_result msl_read_asset(msl_load *load, const msl_kind *kind, ms_json_node *node, int live) {
  lua_State *L = load->job.L;
  msl_result result = msl_read_string(load, node, kind->expected);
  if (result != MSL_PUSHED) return result;
  if (load->job.runner->finds_assets)
    return msl_restore(load, kind, live) ? MSL_PUSHED : miss_asset(load, kind, node, live);
  if (!live || lua_type(L, live) == LUA_TSTRING) return MSL_PUSHED;
  lua_pop(L, 1);
  return miss_asset(load, kind, node, live);
}
