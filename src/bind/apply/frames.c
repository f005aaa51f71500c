#include "bind/apply/frames.h"

#include <stdlib.h>

#include "bind/apply/errors.h"
#include "core/os/os.h"

enum {
  FRAMES_IN_A_BLOCK = 64,
  WINDOW = 512, // the Lua stack that frames may take, before those below the top are moved off it
  LEAST_HEIGHT = 32,     // or else a frame with many values would be moved for each of its children
  FUEL_OF_A_LOOK = 2000, // nodes to read between two looks at the clock
};

// ---- Making frames

void msl_add_frames(msl_load *load, msl_frame *frames, size_t count) {
  for (size_t i = 0; i < count; i++) {
    frames[i].below = load->free_frames;
    load->free_frames = frames + i;
  }
}

MS_OUT_OF_LINE void add_block(msl_load *load) {
  void **block = msl_append(&load->job, &load->frame_blocks, sizeof *block);
  *block = malloc(FRAMES_IN_A_BLOCK * sizeof(msl_frame));
  if (!*block) msl_raise_memory(&load->job);
  msl_add_frames(load, *block, FRAMES_IN_A_BLOCK);
}

void msl_free_frames(msl_load *load) {
  for (size_t i = 0; i < MS_COUNT(void *, load->frame_blocks); i++)
    free(MS_ARRAY(void *, load->frame_blocks)[i]);
  ms_buffer_free(&load->frame_blocks);
  load->free_frames = NULL;
}

// A live object may be filled from a node that another has been filled from. So a file could make
// that endless, or have it double at each level.
static void count_rereading(msl_load *load, const msl_record *record) {
  if (record->progress == MSL_FILLING) msl_fail_for_loop(load, record->node);
  load->reread += record->progress == MSL_WHOLE ? record->node->span : 0;
  if (load->reread <= load->job.runner->max_bytes / 16 + load->tape.nodes.size) return;
  msl_fail_at(load, MS_LIMIT_EXCEEDED, record->node, "references repeat this value too often");
}

MS_OUT_OF_LINE void follow_progress(msl_load *load, msl_frame *frame) {
  msl_record *record = msl_need_record(load, frame->stored.node);
  if (frame->stored.referred) count_rereading(load, record);
  if (frame->stored.own_data || record->progress == MSL_FILLING) return;
  frame->resumed = record->progress == MSL_UNFINISHED;
  if (frame->resumed) frame->cursor = record->mark;
  frame->recorded = true;
  record->progress = MSL_FILLING;
  record->consumers = load->manner.consumers;
}

msl_frame *msl_begin_frame(msl_load *load, msl_step *step, const msl_stored *stored, int first) {
  if (MS_UNLIKELY(!load->free_frames)) add_block(load);
  msl_frame *frame = load->begun = load->free_frames;
  load->free_frames = frame->below;
  memset(frame, 0, offsetof(msl_frame, next_waiting));
  frame->step = step;
  frame->stored = *stored;
  frame->manner = load->manner;
  frame->base = frame->first = first;
  frame->live_reached = load->live_reached;
  if (stored->shared || stored->node->notes & MSL_NOTE_RECORDED) follow_progress(load, frame);
  return frame;
}

// `ctx:get` may come back to an object of a converter's data, and must find the same one.
void msl_share_object(msl_load *load, msl_frame *frame) {
  const msl_stored *stored = &frame->stored;
  // What has an id only for its depth may be a part of some data, which `read` must get whole.
  frame->holds = stored->shared && !(stored->node->flags & MS_INDEX_ONE_PLACE);
  if (stored->own_data || !(stored->shared || (load->manner.for_converter && frame->plan))) return;
  if (!frame->recorded) follow_progress(load, frame);
  msl_remember(load, stored->node, frame->first);
}

msl_result msl_pop_after(msl_load *load, int base, msl_result result) {
  lua_State *L = load->job.L;
  if (result == MSL_BEGUN) {
    load->begun->base = base;
    return result;
  }
  if (result == MSL_PUSHED && lua_gettop(L) > base) lua_replace(L, base);
  lua_settop(L, result == MSL_PUSHED ? base : base - 1);
  return result;
}

// ---- Leaving work for the second pass

void msl_leave_frame(msl_load *load, msl_frame *frame) {
  if (frame->scouting) return;
  msl_need_record(load, frame->stored.node)->mark = frame->cursor;
  frame->scouting = frame->recorded = true;
}

msl_result msl_leave_node(msl_load *load, ms_json_node *node) {
  if (node->kind < MS_JSON_ARRAY) return MSL_LEFT;
  msl_record *record = msl_need_record(load, node);
  if (record->progress == MSL_UNREAD) record->progress = MSL_UNFINISHED;
  return MSL_LEFT;
}

void msl_set_aside(msl_load *load, ms_json_node *node) {
  if (node->kind < MS_JSON_ARRAY || node->flags & MS_INDEX_REFERENCE ||
      lua_isnil(load->job.L, -1)) {
    lua_pop(load->job.L, 1); // reading it again costs no more
    return;
  }
  uint32_t ready = msl_keep_top(&load->job);
  msl_need_record(load, node)->ready = ready;
}

// ---- Moving frames' values off the Lua stack, and back

// From `top` down to the frame above `end`. The load's address stands for nil, which would leave
// holes in MSL_KEPT.
static void spill(msl_load *load, msl_frame *top, const msl_frame *end) {
  lua_State *L = load->job.L;
  for (msl_frame *frame = top; frame != end && !frame->spilled; frame = frame->below) {
    uint32_t first_kept = load->job.kept + 1;
    int last = lua_gettop(L);
    for (int at = frame->first; at <= last; at++) {
      lua_isnil(L, at) ? lua_pushlightuserdata(L, load) : lua_pushvalue(L, at);
      msl_keep_top(&load->job);
    }
    frame->spilled = first_kept;
    frame->spilled_count = (uint32_t)(last + 1 - frame->first);
    lua_settop(L, frame->base - 1);
  }
}

// With `has_value`, its values go under the one on top of the stack.
static void reload(msl_load *load, msl_frame *frame, bool has_value) {
  lua_State *L = load->job.L;
  frame->base = frame->first = lua_gettop(L) + !has_value;
  if (!lua_checkstack(L, (int)frame->spilled_count + MSL_SLOTS_PER_LEVEL))
    msl_raise_memory(&load->job);
  for (uint32_t i = 0; i < frame->spilled_count; i++) {
    msl_push_kept(&load->job, frame->spilled + i);
    if (lua_touserdata(L, -1) == load) {
      lua_pop(L, 1);
      lua_pushnil(L);
    }
    if (has_value) lua_insert(L, -2);
  }
  frame->spilled = frame->height = 0;
}

// ---- Suspending
//
// An object that has `read` and no `create` does not exist until its frame ends. If a cycle leads
// back to it before that, the frames from the top down to the nearest holder are suspended, and the
// holder's parent goes on with the holder's object. A save refuses any cycle that has no holder.

// Returns the new top frame, and the result to give it.
static msl_frame *suspend(msl_load *load, msl_frame *top, msl_result *result) {
  msl_frame *holder = top;
  for (; holder && !holder->holds; holder = holder->below) holder->suspended = true;
  if (!holder) msl_fail_for_loop(load, load->awaited);
  msl_frame *parent = holder->below;
  spill(load, top, parent);
  *result = holder->detached ? MSL_NOTHING : (msl_result)holder->outcome;
  if (*result == MSL_PUSHED) msl_push_kept(&load->job, holder->spilled);
  holder->suspended = holder->detached = true;
  msl_record *awaited = msl_need_record(load, load->awaited);
  top->holder = holder;
  top->next_waiting = awaited->waiting;
  awaited->waiting = top;
  load->waiting++;
  return parent;
}

// The last step of a frame that others have waited for: it lets them end before its parent goes on.
static msl_result step_waking(msl_load *load, msl_frame *frame, msl_result result) {
  (void)result;
  msl_record *record = msl_record_of(load, frame->stored.node);
  if (!record->waiting) return msl_end_frame(load, frame);
  load->begun = record->waiting;
  record->waiting = load->begun->next_waiting;
  load->waiting--;
  return MSL_BEGUN;
}

// ---- The loop

MS_INLINE msl_frame *push_frame(msl_load *load, msl_frame *top) {
  msl_frame *frame = load->begun;
  if (MS_UNLIKELY(frame->spilled)) { // a run that was suspended
    spill(load, top, NULL);
    frame->holder->below = top;
    return frame;
  }
  frame->below = top;
  frame->height = top ? top->height + 1 : 0;
  if (MS_UNLIKELY(frame->first > WINDOW) && frame->height >= LEAST_HEIGHT) {
    spill(load, frame, NULL);
  } else {
    msl_need_stack(&load->job);
  }
  return frame;
}

// Returns whether the frame has yet to wake those that wait for it.
MS_OUT_OF_LINE bool record_end(msl_load *load, msl_frame *frame, msl_result result) {
  msl_record *record = msl_record_of(load, frame->stored.node);
  bool failed = result == MSL_WRONG && !record->value;
  record->progress = result == MSL_LEFT ? MSL_UNFINISHED : failed ? MSL_FAILED : MSL_WHOLE;
  record->reaches_live = load->in_first_pass && load->live_reached != frame->live_reached;
  frame->recorded = false;
  if (!record->waiting) return false;
  lua_State *L = load->job.L;
  if (result != MSL_PUSHED) lua_pushnil(L);
  msl_pop_after(load, frame->first, MSL_PUSHED);
  frame->step = step_waking;
  frame->outcome = (uint8_t)result;
  frame->holds = false;
  return true;
}

MS_INLINE msl_frame *pop_frame(msl_load *load, msl_frame *frame, msl_result *result) {
  if (frame->recorded && record_end(load, frame, *result)) return frame;
  if (MS_UNLIKELY(load->in_first_pass) && *result == MSL_PUSHED &&
      load->live_reached == frame->live_reached && frame->stored.node->kind >= MS_JSON_ARRAY)
    frame->stored.node->notes |= MSL_NOTE_FINISHED;
  if (MS_UNLIKELY(frame->detached)) *result = MSL_NOTHING;
  msl_pop_after(load, frame->base, *result);
  msl_frame *below = frame->below;
  frame->below = load->free_frames;
  load->free_frames = frame;
  return below;
}

void msl_refuel(msl_load *load, bool has_time) {
  load->fuel = load->tank = load->deadline == 0 ? INT64_MAX : has_time ? FUEL_OF_A_LOOK : 1;
}

bool msl_is_due(msl_load *load) {
  if (load->deadline == 0 && load->fuel > 0) return false;
  load->work_done += load->tank - load->fuel;
  msl_refuel(load, true);
  return load->deadline > 0 && ms_os_clock() >= load->deadline;
}

msl_result msl_run(msl_load *load, msl_loop *loop, msl_result result) {
  msl_frame *top = loop->top;
  msl_manner outer = load->manner;
  for (;;) {
    if (top && result != MSL_BEGUN) {
      if (MS_UNLIKELY(top->spilled)) reload(load, top, result == MSL_PUSHED);
      load->manner = top->manner;
      result = top->step(load, top, result);
    }
    if (result == MSL_BEGUN) {
      top = push_frame(load, top);
      result = MSL_NOTHING;
    } else if (result == MSL_WAITING) {
      top = suspend(load, top, &result);
    } else if (result == MSL_PAUSED) {
      if (msl_is_due(load) && loop->may_pause) break;
      result = MSL_NOTHING;
    } else if (top) {
      top = pop_frame(load, top, &result);
    }
    if (!top) break;
  }
  spill(load, top, NULL);
  loop->top = top;
  load->manner = outer;
  return result;
}
