#include "bind/apply/scenes.h"

#include "bind/apply/data.h"
#include "bind/apply/errors.h"
#include "bind/apply/instance.h"
#include "bind/scene/lookahead.h"

enum { IDS_AHEAD = 8 };

ms_json_node *msl_objects_of(msl_load *load, const msl_stored *scene) {
  ms_json_node *member = msl_member_named(load, scene->node, MSL_TEXT("objects"));
  if (!member && msl_has_marker(scene, MS_MARKER_DIFF)) return NULL;
  if (!member)
    msl_fail_at(load, MS_FIELD_MAP_FAILED, scene->node, "expected a scene, found no \"objects\"");
  msl_stored objects;
  msl_locate(load, member, &objects);
  if (msl_has_members(objects.node)) return objects.node;
  msl_fail_at(load, MS_FIELD_MAP_FAILED, member,
              "expected an object that maps ids to scene objects");
}

static bool is_id_at(const msl_load *load, const ms_json_node *key, int order, int64_t at) {
  msl_text id = msl_id_at(load->job.L, order, at);
  return id.bytes && msl_key_is(load, key, id);
}

int msl_push_order(msl_load *load, int scene) {
  msl_push_constant(&load->job, MSL_HOOK_ORDER_OF);
  lua_pushvalue(load->job.L, scene);
  lua_call(load->job.L, 1, 1);
  return lua_gettop(load->job.L);
}

// Asks for an id, in the file and in the order, and returns the key after it. Objects tend to be of
// one size, which tells where a later key will be.
static ms_json_node *fetch_id(const msl_load *load, const ms_json_node *objects, ms_json_node *key,
                              int order, int64_t at) {
  lua_State *L = load->job.L;
  if (key == objects + objects->span) return key;
  ms_json_node *next = ms_json_skip(key + 1);
  ms_prefetch((uintptr_t)key + ((uintptr_t)next - (uintptr_t)key) * IDS_AHEAD, 2 * MS_CACHE_LINE);
  ms_prefetch((uintptr_t)ms_json_string(&load->tape, key), 2 * MS_CACHE_LINE);
  msl_rawgeti(L, order, at + MSL_ORDER_ID);
  ms_prefetch((uintptr_t)lua_topointer(L, -1), 2 * MS_CACHE_LINE);
  lua_pop(L, 1);
  return next;
}

static bool has_same_objects(msl_load *load, ms_json_node *objects, int scene) {
  lua_State *L = load->job.L;
  int order = msl_push_order(load, scene);
  bool same = objects && msl_rawlen(L, order) == (size_t)objects->count * MSL_ORDER_STRIDE;
  ms_json_node *key = same ? objects + 1 : NULL;
  ms_json_node *scout = key;
  for (int64_t at = 0; same && key < objects + objects->span; at += MSL_ORDER_STRIDE) {
    for (int64_t ahead = at ? IDS_AHEAD : 0; ahead <= IDS_AHEAD; ahead++)
      scout = fetch_id(load, objects, scout, order, at + ahead * MSL_ORDER_STRIDE);
    same = is_id_at(load, key, order, at);
    key = ms_json_skip(key + 1);
  }
  lua_pop(L, 1);
  return same;
}

// Adds an id to the set at `ids`, and returns whether the scene's `records`, above that, have it.
static bool note_id(const msl_load *load, const ms_json_node *key, int ids) {
  lua_State *L = load->job.L;
  msl_push_text(load, key);
  lua_pushvalue(L, -1);
  lua_pushboolean(L, true);
  lua_rawset(L, ids);
  bool live = msl_rawget(L, ids + 1) != LUA_TNIL;
  lua_pop(L, 1);
  return live;
}

// Offers an object that only the file has to `spawn`.
static void admit_object(msl_load *load, ms_json_node *key, int scene) {
  lua_State *L = load->job.L;
  msl_stored object;
  msl_locate(load, key + 1, &object);
  if (!msl_has_members(object.node)) return;
  const ms_json_node *prefab = msl_marker_of(&object, MS_MARKER_PREFAB);
  load->offset = key[1].offset;
  msl_push_session_hook(&load->job, MSL_HOOK_ADMIT);
  lua_pushvalue(L, scene);
  msl_push_text(load, key);
  if (prefab) msl_push_text(load, prefab);
  lua_call(L, prefab ? 4 : 3, 1);
  if (lua_isnil(L, -1)) {
    lua_pop(L, 1);
  } else if (lua_isfunction(L, -1)) {
    msl_push_data(load, key + 1);
    lua_call(L, 1, 0);
    load->keeps_unknown_data = true;
  } else {
    msl_complain(load, MS_FIELD_MAP_FAILED, key + 1);
  }
}

// Puts each stored id in the set at `ids`, and offers those that the scene's `records`, just above
// that, lack to `spawn`.
static void admit_objects(msl_load *load, ms_json_node *objects, int scene, int ids) {
  for (ms_json_node *key = objects + 1; key < objects + objects->span;
       key = ms_json_skip(key + 1)) {
    if (!msl_is_marker(key) && !note_id(load, key, ids)) admit_object(load, key, scene);
  }
}

void msl_tell_stored_keys(msl_load *load, int scene, ms_json_node *id) {
  lua_State *L = load->job.L;
  msl_stored object;
  msl_locate(load, id + 1, &object);
  if (msl_is_marker(id) || !msl_has_members(object.node)) return;
  load->offset = id[1].offset;
  msl_push_session_hook(&load->job, MSL_HOOK_STORED_KEYS);
  lua_pushvalue(L, scene);
  msl_push_text(load, id);
  lua_newtable(L);
  ms_json_node *end = ms_json_skip(object.node);
  for (ms_json_node *key = object.node + 1; key < end; key = ms_json_skip(key + 1)) {
    if (msl_is_marker(key)) continue;
    msl_push_text(load, key);
    lua_pushboolean(L, key[1].kind != MS_JSON_NULL);
    lua_rawset(L, -3);
  }
  lua_call(L, 4, 0);
}

// To attach a component may move others, so a scene that has `attach` gets them all before any is
// filled.
static void attach_components(msl_load *load, ms_json_node *objects, int scene) {
  bool attaches = msl_getfield(load->job.L, scene, "attach") != LUA_TNIL;
  lua_pop(load->job.L, 1);
  ms_json_node *end = ms_json_skip(objects);
  for (ms_json_node *id = objects + 1; attaches && id < end; id = ms_json_skip(id + 1))
    msl_tell_stored_keys(load, scene, id);
}

void msl_open_scene(msl_load *load, const msl_stored *stored, int scene) {
  lua_State *L = load->job.L;
  msl_record *record = msl_need_record(load, stored->node);
  if (record->opened) return;
  record->opened = true;
  msl_need_stack(&load->job);
  ms_json_node *objects = msl_objects_of(load, stored);
  bool same = has_same_objects(load, objects, scene);
  int ids = lua_gettop(L) + 1; // nil if they are the scene's own
  same ? lua_pushnil(L) : lua_createtable(L, 0, objects ? (int)objects->count : 0);
  load->offset = stored->node->offset;
  msl_push_session_hook(&load->job, MSL_HOOK_OPEN_SCENE);
  lua_pushvalue(L, scene);
  lua_pushvalue(L, ids);
  msl_push_data(load, msl_member_named(load, stored->node, MSL_TEXT("number")));
  msl_push_data(load, msl_member_named(load, stored->node, MSL_TEXT("modules")));
  msl_push_data(load, msl_member_named(load, stored->node, MSL_TEXT("destroyed")));
  lua_pushboolean(L, msl_has_marker(stored, MS_MARKER_DIFF));
  msl_push_data(load, objects && !same ? ms_find_marker(objects, MS_MARKER_REMOVED) : NULL);
  objects ? lua_pushlightuserdata(L, objects) : lua_pushnil(L);
  lua_call(L, 9, 1);
  if (objects && !same) admit_objects(load, objects, scene, ids);
  if (objects) attach_components(load, objects, scene);
  lua_pop(L, 2);
}

// Asks for about as much of the tape and the text as this object takes, two objects on.
static void fetch_stored_object(const msl_load *load, const ms_json_node *objects,
                                ms_json_node *key) {
  enum { MOST = 4096 };
  const ms_json_node *next = ms_json_skip(key + 1);
  if (next == objects + objects->span) return;
  size_t nodes = (size_t)(next - key) * sizeof *key;
  size_t text = next->offset - key->offset;
  ms_prefetch((uintptr_t)next + nodes, nodes < MOST ? nodes : MOST);
  ms_prefetch((uintptr_t)load->tape.text + next->offset + text, text < MOST ? text : MOST);
}

bool msl_find_object(msl_load *load, ms_json_node *objects, ms_json_node *key, int order,
                     int64_t *at) {
  lua_State *L = load->job.L;
  if (!is_id_at(load, key, order, *at) && !msl_find_id(L, order, msl_text_of(load, key), at))
    return false;
  msl_look_ahead(&load->job, order, *at);
  msl_look_ahead_at_members(&load->job, order, *at);
  fetch_stored_object(load, objects, key);
  return true;
}

// An id that the game has used again may by now stand for quite another thing.
static void compare_prefabs(msl_load *load, const ms_json_node *prefab, int order, int64_t at) {
  lua_State *L = load->job.L;
  int top = lua_gettop(L);
  msl_text live = {0};
  if (msl_rawgeti(L, order, at + MSL_ORDER_EXTRAS) == LUA_TTABLE) {
    lua_getfield(L, -1, "$prefab");
    live = msl_to_text(L, -1);
  }
  if (live.bytes && !msl_key_is(load, prefab, live)) {
    lua_pushfstring(L, "the live object with this id has another prefab, '%s'", live.bytes);
    msl_warn(load, MS_FIELD_MAP_FAILED, prefab);
  }
  lua_settop(L, top);
}

msl_component_range msl_open_object(msl_load *load, const msl_stored *object, int order,
                                    int64_t at) {
  lua_State *L = load->job.L;
  const ms_json_node *prefab = msl_marker_of(object, MS_MARKER_PREFAB);
  if (prefab) compare_prefabs(load, prefab, order, at);
  msl_rawgeti(L, order, at + MSL_ORDER_COMPONENTS);
  msl_component_range range = {.first = MS_COUNT(msl_component, load->components)};
  range.count = msl_list_components(&load->job, lua_gettop(L), &load->components);
  for (size_t i = 0; !load->job.runner->direct && i < range.count; i++) {
    const msl_component *component = MS_ARRAY(msl_component, load->components) + range.first + i;
    if (component->plan) msl_prefetch_fields(&load->job, component->plan, component->slot);
  }
  return range;
}

// Starts at the position that the file has it in, where it nearly always is.
static const msl_component *find_component(const msl_load *load, msl_component_range range,
                                           msl_text key, size_t guess) {
  for (size_t i = 0; i < range.count; i++, guess++) {
    if (guess >= range.count) guess = 0;
    const msl_component *component =
        MS_ARRAY(msl_component, load->components) + range.first + guess;
    if (msl_component_has_key(component, key.bytes, key.size)) return component;
  }
  return NULL;
}

const msl_component *msl_component_for(msl_load *load, msl_component_range range, int scene,
                                       const ms_json_node *id, ms_json_node *key, size_t position) {
  lua_State *L = load->job.L;
  const msl_component *component = find_component(load, range, msl_text_of(load, key), position);
  for (bool renamed = false; !(component && component->plan); renamed = true) {
    msl_push_session_hook(&load->job, MSL_HOOK_STRAY);
    lua_pushvalue(L, scene);
    msl_push_text(load, id);
    msl_push_text(load, key);
    lua_pushboolean(L, renamed);
    lua_call(L, 5, 4);
    if (lua_isnil(L, -4)) {
      lua_remove(L, -4);
      if (lua_isnil(L, -1)) {
        lua_pop(L, 1);
      } else if (!lua_isnil(L, -3)) {
        msl_complain(load, MS_TYPE_UNAVAILABLE, key + 1);
      } else {
        msl_warn(load, MS_FIELD_MAP_FAILED, key + 1);
      }
      return NULL;
    }
    component = find_component(load, range, msl_to_text(L, -4), 0);
    lua_pop(L, 4);
  }
  return component;
}

// The object that the file has under an id. Few loads ask, so the index is made at the first time.
static ms_json_node *stored_object(msl_load *load, int scene_load, const ms_json_node *id) {
  lua_State *L = load->job.L;
  int top = lua_gettop(L);
  if (msl_getfield(L, scene_load, "stored") == LUA_TLIGHTUSERDATA) {
    ms_json_node *objects = lua_touserdata(L, -1);
    lua_createtable(L, 0, (int)objects->count);
    for (ms_json_node *key = objects + 1; key < ms_json_skip(objects);
         key = ms_json_skip(key + 1)) {
      msl_push_text(load, key);
      lua_pushlightuserdata(L, key + 1);
      lua_rawset(L, -3);
    }
    lua_pushvalue(L, -1);
    lua_setfield(L, scene_load, "stored");
  }
  if (lua_istable(L, -1)) {
    msl_push_text(load, id);
    lua_rawget(L, -2);
  }
  ms_json_node *object = lua_touserdata(L, -1);
  lua_settop(L, top);
  return object && object->kind == MS_JSON_OBJECT ? object : NULL;
}

void msl_make_component(msl_load *load, msl_plan *plan, ms_json_node *node) {
  lua_State *L = load->job.L;
  msl_stored stored;
  msl_locate(load, node, &stored);
  bool holds_members =
      plan->read || stored.node->kind == MS_JSON_OBJECT || plan->form == MSL_PLAN_OPEN;
  if (node->kind == MS_JSON_NULL || !holds_members) {
    if (!holds_members && node->kind != MS_JSON_NULL)
      msl_mismatch(load, stored.node, plan->expected);
    lua_pop(L, 1);
    return;
  }
  msl_need_record(load, node)->attached = true; // so that its `create` cannot make it again
  plan = msl_push_instance(load, plan, &stored);
  uint32_t value = msl_keep(&load->job, -1);
  msl_record *record = msl_record_of(load, node);
  record->value = value;
  record->plan = plan;
  record->progress = MSL_UNFINISHED;
  lua_call(L, 1, 0);
}

bool msl_make_ahead(msl_load *load, int scene_load, const ms_json_node *id,
                    const ms_json_node *key) {
  lua_State *L = load->job.L;
  ms_json_node *object = stored_object(load, scene_load, id);
  ms_json_node *node = object ? msl_member_named(load, object, msl_text_of(load, key)) : NULL;
  const msl_record *record = node ? msl_record_of(load, node) : NULL;
  if (!node || (record && record->attached)) return false;
  int top = lua_gettop(L);
  size_t offset = load->offset;
  load->offset = node->offset;
  msl_push_session_hook(&load->job, MSL_HOOK_STRAY);
  lua_getfield(L, scene_load, "scene");
  msl_push_text(load, id);
  msl_push_text(load, key);
  lua_pushboolean(L, true);
  lua_call(L, 5, 3);
  msl_plan *plan = lua_touserdata(L, -1);
  lua_pop(L, 1);
  if (plan) msl_make_component(load, plan, node);
  load->offset = offset;
  lua_settop(L, top);
  return plan != NULL;
}
