#include "bind/apply/scene_frame.h"

#include "bind/apply/data.h"
#include "bind/apply/errors.h"
#include "bind/apply/objects.h"
#include "bind/apply/scenes.h"
#include "bind/scene/order.h"

// The frame's values. The live components of the object that is being filled lie above them.
enum { SCENE, ORDER };
// The cursor is at an object's id, and its position is where the scene's order has that.
enum { BETWEEN_OBJECTS = 1, IN_OBJECT };

typedef struct {
  ms_json_node *objects;
  ms_json_node *key, *end; // of the object's components
  size_t position;
  const ms_json_node *last_matched; // a key is read again after a wait
  size_t matched;                   // how many of the live components the file has
  msl_component_range components;
  int listed_at; // the frame's `first` when those were listed, which their slots go by
} scene_frame;

// For a component that its object lacks. The stack has the function that takes it, or nil; and the
// plan by which to make it, or nil if that function takes plain data.
MS_OUT_OF_LINE void take_stray(msl_load *load, ms_json_node *node) {
  lua_State *L = load->job.L;
  int taker = lua_gettop(L) - 1;
  msl_plan *plan = lua_touserdata(L, -1);
  lua_pop(L, 1);
  if (plan) {
    msl_make_component(load, plan, node);
  } else if (!lua_isnil(L, taker)) {
    msl_push_data(load, node);
    lua_call(L, 1, 0);
    load->keeps_unknown_data = true;
  }
  lua_settop(L, taker - 1);
}

// The record of a component that the load has made for its scene, or NULL.
static msl_record *attached_record(msl_load *load, ms_json_node *node) {
  msl_record *record = msl_record_of(load, node);
  return record && record->attached ? record : NULL;
}

// Each entry is a component of its own, even if the file has it refer to another's data.
static msl_result fill_attached(msl_load *load, msl_record *attached, msl_stored *stored) {
  if (!stored->referred) return msl_read_object(load, attached->plan, stored, 0);
  msl_push_kept(&load->job, attached->value);
  int component = lua_gettop(load->job.L);
  attached->progress = MSL_WHOLE;
  stored->in_place = stored->own_data = true;
  return msl_pop_after(load, component, msl_read_object(load, attached->plan, stored, component));
}

static msl_result read_component(msl_load *load, msl_frame *frame, ms_json_node *key) {
  scene_frame *own = MSL_OWN(scene_frame, frame);
  msl_record *attached = attached_record(load, key + 1);
  const msl_component *component = NULL;
  if (!attached) {
    component = msl_component_for(load, own->components, frame->first + SCENE, frame->cursor.at,
                                  key, own->position++);
    if (component && own->last_matched != key) own->matched++;
    own->last_matched = key;
    if (!component) take_stray(load, key + 1);
    attached = component ? NULL : attached_record(load, key + 1);
  }
  if (key[1].kind == MS_JSON_NULL ||
      !(component || (attached && attached->progress == MSL_UNFINISHED)))
    return MSL_UNCHANGED;
  msl_stored stored;
  msl_locate(load, key + 1, &stored);
  stored.in_place = component != NULL;
  msl_result result = component ? msl_read_object(load, component->plan, &stored,
                                                  component->slot + frame->first - own->listed_at)
                                : fill_attached(load, attached, &stored);
  // The scene has the component already, so it can do without the frame.
  if (result == MSL_BEGUN) load->begun->holds = true;
  return result;
}

static msl_result fill_components(msl_load *load, msl_frame *frame, msl_result result) {
  scene_frame *own = MSL_OWN(scene_frame, frame);
  for (; own->key < own->end; own->key = ms_json_skip(own->key + 1), result = MSL_NOTHING) {
    if (result == MSL_NOTHING) {
      if (msl_is_marker(own->key)) continue;
      result = read_component(load, frame, own->key);
      if (!msl_is_result(result)) return result;
    }
    if (result == MSL_PUSHED) lua_pop(load->job.L, 1);
  }
  if (own->matched < own->components.count)
    msl_tell_stored_keys(load, frame->first + SCENE, frame->cursor.at);
  load->components.size = own->components.first * sizeof(msl_component);
  lua_settop(load->job.L, frame->first + ORDER);
  return MSL_NOTHING;
}

// False if the file's object is to be passed over.
static bool enter_object(msl_load *load, msl_frame *frame) {
  scene_frame *own = MSL_OWN(scene_frame, frame);
  ms_json_node *id = frame->cursor.at;
  int order = frame->first + ORDER;
  // It is missing if a tolerant load could not spawn it.
  if (!msl_find_object(load, own->objects, id, order, &frame->cursor.position)) {
    if (!msl_has_members(id + 1) && !msl_is_marker(id))
      msl_mismatch(load, id + 1, "an object of components");
    return false;
  }
  msl_stored stored;
  load->offset = id[1].offset;
  msl_locate(load, id + 1, &stored);
  frame->cursor.position += MSL_ORDER_STRIDE;
  if (!msl_has_members(stored.node)) {
    msl_mismatch(load, stored.node, "an object of components");
    return false;
  }
  own->components =
      msl_open_object(load, &stored, order, frame->cursor.position - MSL_ORDER_STRIDE);
  own->key = stored.node + 1;
  own->end = stored.node + stored.node->span;
  own->position = own->matched = 0;
  own->last_matched = NULL;
  own->listed_at = frame->first;
  return true;
}

static msl_result step_scene(msl_load *load, msl_frame *frame, msl_result result) {
  scene_frame *own = MSL_OWN(scene_frame, frame);
  msl_cursor_mark *cursor = &frame->cursor;
  if (cursor->stage == 0) {
    msl_open_scene(load, &frame->stored, frame->first + SCENE);
    own->objects = msl_objects_of(load, &frame->stored);
    if (!own->objects) return msl_end_frame(load, frame);
    msl_push_order(load, frame->first + SCENE);
    *cursor = (msl_cursor_mark){own->objects + 1, ms_json_skip(own->objects), 0, BETWEEN_OBJECTS};
  }
  for (; cursor->at < cursor->end; cursor->at = ms_json_skip(cursor->at + 1)) {
    if (cursor->stage == BETWEEN_OBJECTS && !enter_object(load, frame)) continue;
    cursor->stage = IN_OBJECT;
    result = fill_components(load, frame, result);
    if (result != MSL_NOTHING) return result;
    cursor->stage = BETWEEN_OBJECTS;
  }
  return msl_end_frame(load, frame);
}

msl_result msl_begin_scene(msl_load *load, const msl_instance_start *start) {
  msl_frame *frame = msl_begin_frame(load, step_scene, start->stored, start->object);
  frame->plan = start->plan;
  msl_share_object(load, frame);
  frame->manner.for_converter = false;
  return MSL_BEGUN;
}
