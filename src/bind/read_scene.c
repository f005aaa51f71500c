// Reading a scene, and references to what it holds. Lua spawns, despawns and keeps the books.
#include "bind/components.h"
#include "bind/lookahead.h"
#include "bind/reader.h"

// Some libraries write an empty table as [].
static bool has_members(const ms_json_node *node) {
  return node->kind == MS_JSON_OBJECT || (node->kind == MS_JSON_ARRAY && node->count == 0);
}

// The member of a scene that maps ids to objects.
static ms_json_node *objects_of(msl_reader *reader, const msl_stored *scene) {
  ms_json_node *member = msl_member_named(reader, scene->node, MSL_TEXT("objects"));
  if (!member && msl_marker_of(scene, MSL_DIFF)) return NULL;
  if (!member)
    msl_reject(reader, MS_FIELD_MAP_FAILED, scene->node, "expected a scene, found no \"objects\"");
  msl_stored objects;
  msl_locate(reader, member, &objects);
  if (has_members(objects.node)) return objects.node;
  msl_reject(reader, MS_FIELD_MAP_FAILED, member,
             "expected an object that maps ids to scene objects");
}

// Ids cannot start with `$`, so such a key is a marker.
static bool is_marker(const msl_reader *reader, const ms_json_node *key) {
  return key->size && ms_json_string(&reader->tape, key)[0] == '$';
}

static bool is_id_at(const msl_reader *reader, const ms_json_node *key, int order, int64_t at) {
  lua_State *L = reader->job.L;
  msl_text id = {0};
  if (msl_rawgeti(L, order, at + MSL_ORDER_ID) == LUA_TSTRING)
    id.bytes = lua_tolstring(L, -1, &id.size);
  lua_pop(L, 1);
  return id.bytes && msl_key_is(reader, key, id);
}

// Pushes the scene's order and the position of each id in it.
static int push_order(msl_reader *reader, int scene) {
  msl_push_hook(&reader->job, "order_of");
  lua_pushvalue(reader->job.L, scene);
  lua_call(reader->job.L, 1, 2);
  return lua_gettop(reader->job.L) - 1;
}

enum { IDS_AHEAD = 8 };

// Asks for an id, in the file and in the order, and returns the key after it. Objects tend to be of
// one size, which tells where a later key will be.
static ms_json_node *fetch_id(const msl_reader *reader, const ms_json_node *objects,
                              ms_json_node *key, int order, int64_t at) {
  lua_State *L = reader->job.L;
  if (key == objects + objects->span) return key;
  ms_json_node *next = ms_json_skip(key + 1);
  msl_prefetch((uintptr_t)key + ((uintptr_t)next - (uintptr_t)key) * IDS_AHEAD, 2 * MSL_CACHE_LINE);
  msl_prefetch((uintptr_t)ms_json_string(&reader->tape, key), 2 * MSL_CACHE_LINE);
  msl_rawgeti(L, order, at + MSL_ORDER_ID);
  msl_prefetch((uintptr_t)lua_topointer(L, -1), 2 * MSL_CACHE_LINE);
  lua_pop(L, 1);
  return next;
}

static bool has_same_objects(msl_reader *reader, ms_json_node *objects, int scene) {
  lua_State *L = reader->job.L;
  int order = push_order(reader, scene);
  bool same = objects && msl_rawlen(L, order) == (size_t)objects->count * MSL_ORDER_STRIDE;
  ms_json_node *key = same ? objects + 1 : NULL;
  ms_json_node *scout = key;
  for (int64_t at = 0; same && key < objects + objects->span; at += MSL_ORDER_STRIDE) {
    for (int64_t ahead = at ? IDS_AHEAD : 0; ahead <= IDS_AHEAD; ahead++)
      scout = fetch_id(reader, objects, scout, order, at + ahead * MSL_ORDER_STRIDE);
    same = is_id_at(reader, key, order, at);
    key = ms_json_skip(key + 1);
  }
  lua_pop(L, 2);
  return same;
}

// Offers an object that only the file has to `spawn`, and adds its id to the set at `ids`.
static void admit_object(msl_reader *reader, ms_json_node *key, int scene, int ids) {
  lua_State *L = reader->job.L;
  msl_stored object;
  msl_locate(reader, key + 1, &object);
  msl_push_text(reader, key);
  lua_pushboolean(L, true);
  lua_rawset(L, ids);
  if (!has_members(object.node)) return;
  const ms_json_node *prefab = msl_marker_of(&object, MSL_PREFAB);
  reader->offset = key[1].offset;
  msl_push_session_hook(&reader->job, "admit");
  lua_pushvalue(L, scene);
  msl_push_text(reader, key);
  if (prefab) msl_push_text(reader, prefab);
  lua_call(L, prefab ? 4 : 3, 1);
  if (lua_isnil(L, -1)) {
    lua_pop(L, 1);
  } else {
    msl_complain(reader, MS_FIELD_MAP_FAILED, key + 1);
  }
}

static void push_member_data(msl_reader *reader, ms_json_node *object, msl_text name) {
  ms_json_node *member = object ? msl_member_named(reader, object, name) : NULL;
  if (member) {
    msl_push_data(reader, member);
  } else {
    lua_pushnil(reader->job.L);
  }
}

void msl_open_scene(msl_reader *reader, const msl_stored *stored, int scene) {
  lua_State *L = reader->job.L;
  if (msl_noted(stored->node, MSL_NOTE_OPENED)) return;
  msl_set_note(stored->node, MSL_NOTE_OPENED, true);
  msl_need_stack(&reader->job);
  ms_json_node *objects = objects_of(reader, stored);
  bool same = has_same_objects(reader, objects, scene);
  int ids = lua_gettop(L) + 1; // nil if they are the scene's own
  if (same) {
    lua_pushnil(L);
  } else {
    lua_newtable(L);
  }
  reader->offset = stored->node->offset;
  msl_push_session_hook(&reader->job, "open_scene");
  lua_pushvalue(L, scene);
  lua_pushvalue(L, ids);
  push_member_data(reader, stored->node, MSL_TEXT("number"));
  push_member_data(reader, stored->node, MSL_TEXT("modules"));
  push_member_data(reader, stored->node, MSL_TEXT("destroyed"));
  lua_pushboolean(L, msl_marker_of(stored, MSL_DIFF) != NULL);
  push_member_data(reader, same ? NULL : objects, MSL_TEXT("$removed"));
  lua_call(L, 8, 0);
  if (objects && !same) {
    for (ms_json_node *key = objects + 1; key < objects + objects->span;
         key = ms_json_skip(key + 1)) {
      if (!is_marker(reader, key)) admit_object(reader, key, scene, ids);
    }
  }
  lua_pop(L, 1);
}

// The live components of one object, at the end of `reader->components`.
typedef struct {
  size_t first, count;
} component_range;

static component_range list_components(msl_reader *reader, int list) {
  size_t first = MSL_COUNT(msl_component, reader->components);
  return (component_range){first, msl_list_components(&reader->job, list, &reader->components)};
}

// Starts at the position that the file has it in, where it nearly always is.
static const msl_component *find_component(const msl_reader *reader, component_range range,
                                           msl_text key, size_t guess) {
  for (size_t i = 0; i < range.count; i++, guess++) {
    if (guess >= range.count) guess = 0;
    const msl_component *component =
        MSL_ARRAY(msl_component, reader->components) + range.first + guess;
    if (msl_component_has_key(component, key.bytes, key.size)) return component;
  }
  return NULL;
}

// For an entry that no live component with a converter has the key of. Its type may have been
// renamed, in which case this pushes the key to try instead and returns true.
static bool handle_stray(msl_reader *reader, int scene, const ms_json_node *id, ms_json_node *key,
                         bool renamed) {
  lua_State *L = reader->job.L;
  msl_push_session_hook(&reader->job, "stray");
  lua_pushvalue(L, scene);
  msl_push_text(reader, id);
  msl_push_text(reader, key);
  lua_pushboolean(L, renamed);
  lua_call(L, 5, 2); // a message or a key; and nil for a key, or a function that keeps the entry
  if (lua_isnil(L, -1)) {
    lua_pop(L, 1);
    return true;
  }
  lua_insert(L, -2);
  if (!lua_toboolean(L, -2)) {
    msl_warn(reader, MS_FIELD_MAP_FAILED, key + 1);
    lua_pop(L, 1);
    return false;
  }
  msl_complain(reader, MS_TYPE_UNAVAILABLE, key + 1);
  msl_push_data(reader, key + 1);
  lua_call(L, 1, 0);
  reader->carries = true;
  return false;
}

void msl_link_carried(msl_reader *reader) {
  lua_State *L = reader->job.L;
  if (!reader->carries) return;
  lua_newtable(L);
  ms_json_node *root = ms_json_root(&reader->tape);
  for (const ms_json_node *node = root, *end = ms_json_skip(root); node < end; node++) {
    if (!msl_noted(node, MSL_NOTE_VIEWED) || !msl_noted(node, MSL_NOTE_MADE)) continue;
    msl_recall(reader, node, MSL_NOTE_VIEWED);
    msl_recall(reader, node, MSL_NOTE_MADE);
    lua_rawset(L, -3);
  }
  lua_setfield(L, MSL_SESSION, "made_of_data");
}

static void fill_component(msl_reader *reader, msl_component component, ms_json_node *node) {
  if (node->kind == MS_JSON_NULL) return;
  msl_stored stored;
  msl_locate(reader, node, &stored);
  stored.in_place = true;
  if (msl_read_object(reader, component.plan, &stored, component.slot) == MSL_PUSHED)
    lua_pop(reader->job.L, 1);
}

// An id that the game has used again may by now stand for quite another thing.
static void compare_prefabs(msl_reader *reader, const ms_json_node *prefab, int order, int64_t at) {
  lua_State *L = reader->job.L;
  int top = lua_gettop(L);
  msl_text live = {0};
  if (msl_rawgeti(L, order, at + MSL_ORDER_EXTRAS) == LUA_TTABLE) {
    lua_getfield(L, -1, "$prefab");
    live.bytes = lua_tolstring(L, -1, &live.size);
  }
  if (live.bytes && !msl_key_is(reader, prefab, live)) {
    lua_pushfstring(L, "the live object with this id has another prefab, '%s'", live.bytes);
    msl_warn(reader, MS_FIELD_MAP_FAILED, prefab);
  }
  lua_settop(L, top);
}

static void fetch_values(const msl_reader *reader, component_range range) {
  const msl_component *components = MSL_ARRAY(msl_component, reader->components);
  for (size_t i = range.first; i < range.first + range.count; i++) {
    if (components[i].plan) msl_prefetch_fields(&reader->job, components[i].plan, components[i].slot);
  }
}

static void fill_scene_object(msl_reader *reader, int scene, ms_json_node *id, int order,
                              int64_t at) {
  lua_State *L = reader->job.L;
  msl_stored object;
  msl_locate(reader, id + 1, &object);
  ms_json_node *node = object.node;
  if (!has_members(node)) {
    msl_mismatch(reader, node, "an object of components");
    return;
  }
  const ms_json_node *prefab = msl_marker_of(&object, MSL_PREFAB);
  if (prefab) compare_prefabs(reader, prefab, order, at);
  msl_rawgeti(L, order, at + MSL_ORDER_COMPONENTS);
  component_range range = list_components(reader, lua_gettop(L));
  fetch_values(reader, range);
  size_t position = 0;
  for (ms_json_node *key = node + 1; key < node + node->span; key = ms_json_skip(key + 1)) {
    if (object.marked && is_marker(reader, key)) continue;
    const msl_component *component =
        find_component(reader, range, msl_text_of(reader, key), position++);
    for (bool renamed = false; !(component && component->plan); renamed = true) {
      if (!handle_stray(reader, scene, id, key, renamed)) break;
      msl_text current;
      current.bytes = lua_tolstring(L, -1, &current.size);
      component = find_component(reader, range, current, 0);
      lua_pop(L, 1);
    }
    if (component && component->plan) fill_component(reader, *component, key + 1);
  }
  reader->components.size = range.first * sizeof(msl_component);
}

// Where an id is in the order, or -1 if a tolerant load could not spawn it.
static int64_t position_of(const msl_reader *reader, const ms_json_node *key, int positions) {
  lua_State *L = reader->job.L;
  msl_push_text(reader, key);
  int64_t at = msl_rawget(L, positions) == LUA_TNIL ? -1 : (int64_t)lua_tointeger(L, -1);
  lua_pop(L, 1);
  return at;
}

// Asks for about as much of the tape and the text as this object takes, two objects on.
static void fetch_stored_object(const msl_reader *reader, const ms_json_node *objects,
                                ms_json_node *key) {
  enum { MOST = 4096 };
  const ms_json_node *next = ms_json_skip(key + 1);
  if (next == objects + objects->span) return;
  size_t nodes = (size_t)(next - key) * sizeof *key;
  size_t text = next->offset - key->offset;
  msl_prefetch((uintptr_t)next + nodes, nodes < MOST ? nodes : MOST);
  msl_prefetch((uintptr_t)reader->tape.text + next->offset + text, text < MOST ? text : MOST);
}

void msl_fill_scene(msl_reader *reader, const msl_stored *stored, int scene) {
  lua_State *L = reader->job.L;
  msl_open_scene(reader, stored, scene);
  ms_json_node *objects = objects_of(reader, stored);
  if (!objects) return;
  int order = push_order(reader, scene);
  int64_t at = 0;
  for (ms_json_node *key = objects + 1; key < objects + objects->span;
       key = ms_json_skip(key + 1)) {
    if (!is_id_at(reader, key, order, at)) at = position_of(reader, key, order + 1);
    if (at >= 0) {
      msl_look_ahead(L, order, at);
      fetch_stored_object(reader, objects, key);
      reader->offset = key[1].offset;
      fill_scene_object(reader, scene, key, order, at);
      lua_settop(L, order + 1);
    } else if (!has_members(key + 1) && !is_marker(reader, key)) {
      msl_mismatch(reader, key + 1, "an object of components");
    }
    at = at < 0 ? 0 : at + MSL_ORDER_STRIDE;
  }
  lua_pop(L, 2);
}

// Replaces the list of components on top of the stack with the one that has this key, or nil.
static void pick_component(msl_reader *reader, const ms_json_node *key) {
  lua_State *L = reader->job.L;
  int list = lua_gettop(L);
  component_range range = list_components(reader, list);
  msl_text name;
  msl_push_hook(&reader->job, "current_key");
  msl_push_text(reader, key);
  lua_call(L, 1, 1);
  name.bytes = lua_tolstring(L, -1, &name.size);
  const msl_component *component = find_component(reader, range, name, 0);
  if (component) {
    lua_pushvalue(L, component->slot);
  } else {
    lua_pushnil(L);
  }
  lua_replace(L, list);
  lua_settop(L, list);
  reader->components.size = range.first * sizeof(msl_component);
}

msl_result msl_read_scene_reference(msl_reader *reader, const msl_stored *stored) {
  lua_State *L = reader->job.L;
  const ms_json_node *id = stored->marked ? msl_marker_of(stored, MSL_OBJECT) : stored->node;
  const ms_json_node *key = msl_marker_of(stored, MSL_COMPONENT);
  const ms_json_node *number = msl_marker_of(stored, MSL_SCENE);
  if (id->kind == MS_JSON_NULL) {
    lua_pushnil(L);
    return MSL_PUSHED;
  }
  msl_need_stack(&reader->job);
  msl_push_session_hook(&reader->job, "find");
  msl_push_text(reader, id);
  msl_pushint64(L, number ? number->integer : 1);
  lua_pushboolean(L, key != NULL);
  lua_call(L, 4, 1);
  if (lua_isboolean(L, -1)) { // the file lists it as destroyed
    lua_pop(L, 1);
    lua_pushnil(L);
    return MSL_PUSHED;
  }
  if (key && !lua_isnil(L, -1)) pick_component(reader, key);
  if (!lua_isnil(L, -1)) return MSL_PUSHED;
  int top = lua_gettop(L);
  msl_push_text(reader, id);
  if (key) msl_push_text(reader, key);
  lua_pushfstring(L, "a dangling reference: the scene has no %s under the id '%s'",
                  key ? lua_tostring(L, top + 2) : "`object`", lua_tostring(L, top + 1));
  lua_replace(L, top);
  lua_settop(L, top);
  return msl_complain(reader, MS_FIELD_MAP_FAILED, stored->node);
}
