// The loop. Each table, object, scene or native list that is being read has a frame on the heap.
//
// The loop calls the top frame's `step` with the result of the value that the frame last asked for.
// A step goes on until it has its own result, or until msl_read gives it something that is no
// result, which it returns. No step calls another, so no file can make the C stack grow.
//
// A frame's Lua values lie on the Lua stack from `first` on, and the first of them is its object.
// The loop moves them to MSL_KEPT and back, so a step must find them anew through `first` each
// time.
#ifndef MSL_APPLY_FRAMES_H
#define MSL_APPLY_FRAMES_H

#include "bind/apply/records.h"
#include "bind/apply/stored.h"

typedef msl_result msl_step(msl_load *load, msl_frame *frame, msl_result result);

enum { MSL_FRAME_ROOM = 96 };

struct msl_frame {
  msl_step *step;
  msl_frame *below;
  msl_stored stored;
  msl_manner manner;
  int base, first; // what lies from `base` up to `first` is only popped with the frame
  uint32_t spilled, spilled_count; // where its values are in MSL_KEPT, while they are off the stack
  uint32_t height;                 // how many frames lie under it on the Lua stack
  uint32_t live_reached;           // the load's count when the frame began
  msl_cursor_mark cursor;          // each kind of frame numbers its own stages, from 0
  msl_kind *kind;
  msl_plan *plan;
  uint8_t outcome;          // the result that the frame gives for its object
  bool always_gives_object; // even if its `read` refuses, since the program supplies it
  bool recorded;            // its node's record follows its progress
  bool holds;               // other places can have its object already, so it can be suspended
  bool resumed;             // it goes on where the first pass left its node
  bool scouting;  // it has been left, and only builds the rest of its values for the second pass
  bool suspended; // it has been, since its last step
  bool detached;  // the frame below it has had its object already
  msl_frame *next_waiting, *holder; // of the top frame of a suspended run
  union {
    max_align_t aligned;
    char bytes[MSL_FRAME_ROOM];
  } own; // see MSL_OWN
};

// The state that only one kind of frame has.
#define MSL_OWN(type, frame)                                                                       \
  ((type *)(void *)((frame)->own.bytes + 0 * sizeof(char[sizeof(type) <= MSL_FRAME_ROOM ? 1 : -1])))

// Makes `load->begun`, whose values start at the stack position `first`. The caller sets its own
// state.
msl_frame *msl_begin_frame(msl_load *load, msl_step *step, const msl_stored *stored, int first);

// For a frame whose object exists from its start. Notes that object for the other places that have
// it.
void msl_share_object(msl_load *load, msl_frame *frame);

// For a caller that has pushed values from `base` on, under those of any frame that `result` has
// begun. They are popped now, from under a value that is pushed, or else with that frame.
msl_result msl_pop_after(msl_load *load, int base, msl_result result);

// In the first pass: leaves the frame's node for the second, which goes on from `frame->cursor`.
void msl_leave_frame(msl_load *load, msl_frame *frame);

// The same for a node that gets no frame. Returns MSL_LEFT.
msl_result msl_leave_node(msl_load *load, ms_json_node *node);

// Pops the value that was read for a node whose place cannot take it until the second pass.
void msl_set_aside(msl_load *load, ms_json_node *node);

// What a step returns at its end.
static inline msl_result msl_end_frame(msl_load *load, const msl_frame *frame) {
  if (frame->scouting) return MSL_LEFT;
  lua_settop(load->job.L, frame->first);
  return (msl_result)frame->outcome;
}

// For a value that needs an object whose frame has yet to end.
static inline msl_result msl_wait_for(msl_load *load, ms_json_node *node) {
  load->awaited = node;
  return msl_is_building(load) ? MSL_LEFT : MSL_WAITING;
}

// Counts work against the slice of time. If this gives true, a step returns MSL_PAUSED.
static inline bool msl_is_tired(const msl_load *load) {
  return MS_UNLIKELY(load->fuel <= 0);
}

enum { MSL_FUEL_OF_A_CALL = 64 };

// One run of the loop. `ctx:get` starts another, which ends before this one goes on.
typedef struct {
  msl_frame *top;
  bool may_pause;
} msl_loop;

// Takes what msl_read gave, or MSL_NOTHING after a pause. Returns the value's result, or
// MSL_PAUSED, after which nothing of the loop is on the Lua stack.
msl_result msl_run(msl_load *load, msl_loop *loop, msl_result result);

// Runs a loop that does not pause.
static inline msl_result msl_run_now(msl_load *load, msl_result result) {
  return msl_is_result(result) ? result : msl_run(load, &(msl_loop){0}, result);
}

// Whether the slice of time is over. If not, refuels.
bool msl_is_due(msl_load *load);

// Without time, the fuel is for a single value.
void msl_refuel(msl_load *load, bool has_time);

// Lends the load some frames, so that a small load needs no allocation.
void msl_add_frames(msl_load *load, msl_frame *frames, size_t count);
void msl_free_frames(msl_load *load);

#endif
