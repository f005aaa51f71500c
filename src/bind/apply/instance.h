// What the frames of field lists, open classes and `read` functions have in common: making the
// object, its callbacks, and the fields that modules add to it.
#ifndef MSL_APPLY_INSTANCE_H
#define MSL_APPLY_INSTANCE_H

#include "bind/apply/contents.h"

typedef struct {
  int object; // on top of the stack; nil if only `read` can make it
  msl_plan *plan;
  const msl_stored *stored;
  bool populates; // the object was live before this load
  int live;       // the live value in its place, or 0
} msl_instance_start;

// The own state of each of those frames starts with this.
typedef struct {
  bool populates;
  bool has_callbacks; // it may have `on_deserialized`
} msl_instance_frame;

// Each of those frames ends with this stage.
enum { MSL_PATCHES = MSL_AFTER_CONTENTS + 8 };

// Pushes a new instance. Returns the plan that fits it, which may be a native struct's or a
// cdata's.
msl_plan *msl_push_instance(msl_load *load, msl_plan *plan, const msl_stored *stored);

// Begins a frame whose members are read under the plan's policy.
msl_frame *msl_begin_instance(msl_load *load, msl_step *step, const msl_instance_start *start);

// Calls `on_deserializing`, and forgets what an earlier load kept for the object.
void msl_report_loading(msl_load *load, msl_frame *frame);

// Reads the fields that modules add. MSL_NOTHING once that is done, and else something for the
// loop.
msl_result msl_fill_patches(msl_load *load, msl_frame *frame, msl_result result);

static inline bool msl_is_patched(const msl_frame *frame) {
  return MS_UNLIKELY(frame->plan->patches || msl_has_marker(&frame->stored, MS_MARKER_PATCHES));
}

// Asks for `on_deserialized` and `after_load` to be called when the time comes. `data` is the stack
// position of what `read` was given, or 0.
void msl_report_loaded(msl_load *load, const msl_frame *frame, int data, bool was_live);

// Runs the stage MSL_PATCHES of a frame whose object has existed from its start, and ends the
// frame.
msl_result msl_end_instance(msl_load *load, msl_frame *frame, msl_result result);

// For a frame that the first pass leaves: notes its object, and its contents unless that is 0.
msl_result msl_leave_instance(msl_load *load, msl_frame *frame, int contents);

// For the host's callback, which is also due to a struct that needs no undoing member by member.
void msl_note_if_struct(msl_load *load, const msl_plan *plan, int object);

static inline bool msl_may_keep(const msl_load *load) {
  return MS_UNLIKELY(load->has_kept || load->manner.unknown == MSL_UNKNOWN_KEEP);
}

#endif
