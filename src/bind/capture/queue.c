// The order of visits: breadth first, but what lies below an object with `on_serialized` is visited
// before that is called, and what may belong to a scene is visited last.
#include "bind/capture/queue.h"

#include "bind/capture/misfits.h"
#include "bind/capture/objects.h"
#include "bind/capture/plans.h"
#include "bind/capture/scene.h"
#include "bind/capture/tables.h"
#include "bind/capture/twins.h"
#include "bind/capture/values.h"

// How many objects ahead a table is asked for, and then the slots that it points to.
enum { TABLE_AHEAD = 16, SLOTS_AHEAD = 8 };

// An object whose `on_serialized` is due once the queue is empty from `end` on.
typedef struct {
  uint32_t node;
  size_t next, end;
} awaited;

static size_t queued(const msl_capture *capture) {
  return MS_COUNT(uint32_t, capture->queue);
}

static const msl_seen *seen_in_queue(const msl_capture *capture, size_t position) {
  return msl_seen_at(capture, MS_ARRAY(uint32_t, capture->queue)[position]);
}

MS_INLINE void look_ahead(const msl_capture *capture, size_t position) {
  if (position + TABLE_AHEAD >= queued(capture)) return;
  ms_prefetch((uintptr_t)seen_in_queue(capture, position + TABLE_AHEAD)->address,
              2 * MS_CACHE_LINE);
  const msl_seen *soon = seen_in_queue(capture, position + SLOTS_AHEAD);
  if (capture->job.runner->direct && soon->type == LUA_TTABLE && soon->address)
    msl_prefetch_slots(soon->address);
}

// Returns where the queue goes on.
static size_t visit_through_lua(msl_capture *capture, uint32_t number, size_t next) {
  lua_State *L = capture->job.L;
  size_t end = queued(capture);
  uint32_t node = msl_seen_at(capture, number)->node;
  msl_plan *plan = msl_open_seen(capture, number);
  int object = lua_gettop(L);
  if (plan && msl_begin_object(capture, plan, object)) {
    *(awaited *)msl_append(&capture->job, &capture->awaited, sizeof(awaited)) =
        (awaited){node, next, end};
    next = end;
  }
  if (plan && plan->form == MSL_PLAN_SCENE) {
    msl_capture_scene(capture, node, object);
  } else if (plan) {
    msl_run_plan(capture, node, plan, object);
  }
  lua_pop(L, 1);
  capture->era++;
  assert(lua_gettop(L) == MSL_FRAME);
  return next;
}

static void drain(msl_capture *capture) {
  for (size_t next = 0;;) {
    while (next < queued(capture)) {
      look_ahead(capture, next);
      uint32_t number = MS_ARRAY(uint32_t, capture->queue)[next++];
      const msl_seen *seen = msl_seen_at(capture, number);
      if (seen->visited || (seen->waited && !seen->due)) continue;
      if (!msl_visit_directly(capture, number)) next = visit_through_lua(capture, number, next);
    }
    if (!capture->awaited.size) break;
    capture->awaited.size -= sizeof(awaited);
    awaited done = MS_ARRAY(awaited, capture->awaited)[MS_COUNT(awaited, capture->awaited)];
    capture->queue.size = done.end * sizeof(uint32_t);
    next = done.next;
    msl_end_object(capture, done.node);
  }
  capture->queue.size = 0;
}

// A loop can fail the save, and only formatting finds loops.
static bool may_loop_wrongly(const msl_capture *capture) {
  if (!capture->has_shared || capture->has_acyclic) return capture->has_shared;
  for (uint32_t i = 1; capture->has_data_needs && i <= MS_COUNT(ms_node, capture->snapshot.nodes);
       i++) {
    const ms_node *node = msl_node(capture, i);
    if (node->layout && node->layout->needs_data &&
        msl_node(capture, node->identity)->flags & MS_NODE_SHARED)
      return true;
  }
  return false;
}

// A value type is printed at each of its places, and so its data is. The objects that it refers to
// are shared between those.
static void share_below_values(msl_capture *capture) {
  for (uint32_t i = 1; i <= MS_COUNT(msl_seen, capture->seen); i++) {
    msl_seen *seen = msl_seen_at(capture, i);
    const ms_node *node = msl_node(capture, seen->node);
    ms_node *identity = msl_node(capture, node->identity);
    bool below = seen->setting.parent && msl_seen_at(capture, seen->setting.parent)->repeated;
    bool shared = identity->flags & MS_NODE_SHARED;
    if (node->flags & MS_NODE_UNTRACKED) {
      seen->repeated = below || shared;
    } else if (below && (node->layout || seen->kind || node->flags & MS_NODE_MARKED)) {
      identity->flags |= MS_NODE_SHARED;
    } else {
      seen->repeated = below && !shared;
    }
  }
}

void msl_capture_all(msl_capture *capture, msl_kind *kind) {
  lua_State *L = capture->job.L;
  int type = lua_type(L, MSL_ROOT);
  capture->setting.mode = (uint8_t)capture->job.mode;
  capture->has_kept = msl_any_kept_members(&capture->job);
  if (capture->job.runner->direct && !kind && type == LUA_TTABLE) {
    msl_meet_table(capture, lua_topointer(L, MSL_ROOT));
  } else {
    msl_capture_value(capture, kind, MSL_ROOT, type);
  }
  drain(capture);
  for (size_t i = 0; i < MS_COUNT(uint32_t, capture->waiting); i++) {
    uint32_t number = MS_ARRAY(uint32_t, capture->waiting)[i];
    msl_seen_at(capture, number)->due = true;
    msl_enqueue(capture, &capture->queue, number);
    drain(capture);
  }
  if (capture->misspellings.size) msl_refuse_misspellings(capture);
  if (capture->has_shared && capture->has_written_values) share_below_values(capture);
  msl_reconcile_twins(capture);
  if (may_loop_wrongly(capture)) capture->may_not_print = true;
  if (capture->may_not_print) msl_before_lua(capture);
}
