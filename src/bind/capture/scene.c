#include "bind/capture/scene.h"

#include "bind/capture/plans.h"
#include "bind/capture/twins.h"
#include "bind/scene/components.h"
#include "bind/scene/lookahead.h"

// Stack positions while a scene is captured.
typedef struct {
  int scene, order, modules, id;
  uint64_t serial;
  msl_setting setting;
} scene_frame;

static void capture_component(msl_capture *capture, const scene_frame *frame,
                              msl_component component, bool changed) {
  msl_job *job = &capture->job;
  lua_State *L = job->L;
  msl_plan *plan = component.plan;
  if (!plan) {
    // Raises, unless a load kept its data.
    msl_push_constant(job, MSL_HOOK_UNCONVERTED_COMPONENT);
    lua_pushvalue(L, frame->scene);
    lua_pushvalue(L, frame->id);
    msl_push_component_key(L, &component);
    lua_call(L, 3, 0);
    return;
  }
  if (plan->last_scene != frame->serial) {
    plan->last_scene = frame->serial;
    msl_push_constant(job, plan->module);
    lua_setfield(L, frame->modules, plan->name.bytes);
  }
  uint32_t node = msl_add_node(capture, plan, MS_NODE_UNTRACKED);
  msl_put(capture, ms_put_count, MS_CELL_NODE, node);
  msl_put(capture, ms_put_integer, component.ordinal);
  if (changed && msl_share_row(capture, node, component.address)) return;
  bool has_callbacks =
      plan->callbacks && msl_may_have_callbacks(job, component.slot, MSL_KEY_ON_SERIALIZING);
  if (has_callbacks || plan->form == MSL_PLAN_SCENE) {
    msl_queue_node(capture, node, component.slot);
    return;
  }
  size_t gap = msl_open_gap(capture);
  msl_node(capture, node)->form = MS_FORM_ERROR;
  msl_run_plan(capture, node, plan, component.slot);
  capture->setting = frame->setting;
  msl_close_gap(capture, gap);
}

static bool leads_to(const msl_capture *capture, uint32_t seen, uint32_t scene) {
  while (scene && scene != seen) scene = msl_seen_at(capture, scene)->setting.parent;
  return scene;
}

// A component that was put in its object's table after `add` may have passed for data until now.
// It stays data if the scene is only reached through it.
static void reclaim(msl_capture *capture, const scene_frame *frame, int component) {
  const void *address = lua_topointer(capture->job.L, component);
  for (uint32_t i = 0; (i = msl_next_seen(capture, address, i)) != 0;) {
    msl_seen *seen = msl_seen_at(capture, i);
    if (seen->waited || leads_to(capture, i, frame->setting.parent)) continue;
    seen->planned = false;
    *msl_node(capture, seen->node) =
        (ms_node){.identity = seen->node, .live_id = msl_node(capture, seen->node)->live_id};
    msl_wait_for_scenes(capture, i);
  }
}

// The game may have put other components in an object's table since the scene last looked.
static bool note_changes(msl_capture *capture, const scene_frame *frame, int64_t at) {
  lua_State *L = capture->job.L;
  uint64_t fingerprints = 0;
  for (size_t i = 0; i < MS_COUNT(msl_component, capture->components); i++)
    fingerprints += msl_fingerprint(MS_ARRAY(msl_component, capture->components)[i].address);
  if (msl_footprint_has(L, frame->order, at, fingerprints)) return false;
  msl_push_constant(&capture->job, MSL_HOOK_COMPONENTS_CHANGED);
  lua_pushvalue(L, frame->scene);
  lua_pushvalue(L, frame->id);
  lua_call(L, 2, 0);
  return true;
}

static void capture_object(msl_capture *capture, const scene_frame *frame, int64_t at) {
  lua_State *L = capture->job.L;
  msl_text id = msl_to_text(L, frame->id);
  msl_put_text(capture, id.bytes, id.size);
  if (msl_rawgeti(L, frame->order, at + MSL_ORDER_EXTRAS) == LUA_TTABLE) {
    msl_meet_data(capture, frame->id + 1);
  } else {
    msl_put(capture, ms_put_tag, MS_CELL_NULL);
  }
  msl_rawgeti(L, frame->order, at + MSL_ORDER_COMPONENTS);
  size_t count = msl_list_components(&capture->job, frame->id + 2, &capture->components);
  bool changed = note_changes(capture, frame, at);
  for (size_t i = 0; i < count; i++) {
    msl_component component = MS_ARRAY(msl_component, capture->components)[i];
    capture_component(capture, frame, component, changed);
    if (changed) reclaim(capture, frame, component.slot);
  }
  capture->components.size = 0;
  msl_put(capture, ms_put_tag, MS_CELL_END);
}

// A guess at the room that all will take, from this share of the objects, saves copying as it
// grows.
enum { SAMPLE_SHARE = 64 };

static void reserve_for_rest(const msl_capture *capture, ms_buffer *buffer, size_t start) {
  size_t sample = buffer->size - start;
  if (sample > capture->job.runner->max_bytes / SAMPLE_SHARE / 2) return;
  (void)ms_buffer_reserve(buffer, sample * (SAMPLE_SHARE + SAMPLE_SHARE / 16));
}

void msl_capture_scene(msl_capture *capture, uint32_t node, int scene) {
  lua_State *L = capture->job.L;
  ms_snapshot *snapshot = &capture->snapshot;
  int top = lua_gettop(L);
  capture->setting = (msl_setting){.parent = capture->setting.parent, .mode = MSL_MODE_LIVE};
  msl_push_session_hook(&capture->job, MSL_HOOK_BEGIN_SCENE);
  lua_pushvalue(L, scene);
  lua_call(L, 2, 4); // order, modules, the other members, which hold `modules`, and its number
  scene_frame frame = {scene,           top + 1, top + 2, top + 5, ++capture->job.runner->jobs,
                       capture->setting};
  uint32_t number = (uint32_t)lua_tointeger(L, top + 4);
  if (number > snapshot->scenes) snapshot->scenes = number;
  msl_begin_row(capture, node, MS_FORM_SCENE);
  msl_put_bytes(capture, &number, sizeof number);
  size_t cells = snapshot->cells.size;
  size_t nodes = snapshot->nodes.size;
  int64_t sampled = (int64_t)msl_rawlen(L, frame.order) / MSL_ORDER_STRIDE / SAMPLE_SHARE;
  for (int64_t at = 0; msl_rawgeti(L, frame.order, at + MSL_ORDER_ID) != LUA_TNIL;
       at += MSL_ORDER_STRIDE) {
    if (at == sampled * MSL_ORDER_STRIDE) {
      reserve_for_rest(capture, &snapshot->cells, cells);
      reserve_for_rest(capture, &snapshot->nodes, nodes);
    }
    msl_look_ahead(&capture->job, frame.order, at);
    capture_object(capture, &frame, at);
    lua_settop(L, frame.id - 1);
  }
  msl_put(capture, ms_put_tag, MS_CELL_END);
  msl_meet_data(capture, top + 3);
  lua_settop(L, top);
}
