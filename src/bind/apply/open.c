#include "bind/apply/open.h"

#include "bind/apply/assign.h"
#include "bind/apply/context.h"
#include "bind/apply/data.h"
#include "bind/apply/refill.h"

// The frame's values. CONTENTS is the object itself, unless Lua has to decide which members count.
enum { OBJECT, CONTENTS };

typedef struct {
  msl_instance_frame instance;
  bool assigns, merges;
} open_frame;

// Later instances of such a class take the short cut of msl_read_usual.
static void note_if_plain_class(msl_load *load, const msl_frame *frame) {
  const msl_plan *plan = frame->plan;
  const open_frame *own = MSL_OWN(const open_frame, frame);
  msl_word *word = frame->stored.type ? msl_word_of(load, frame->stored.type) : NULL;
  if (word && word->plan == plan && !own->assigns && !own->instance.has_callbacks &&
      !load->has_kept && plan->version > 0 && !plan->patches && !plan->after_load &&
      !plan->component && !plan->value && !plan->policy)
    word->is_plain_class = true;
}

static void start_instance(msl_load *load, msl_frame *frame) {
  const open_frame *own = MSL_OWN(const open_frame, frame);
  load->offset = frame->stored.node->offset;
  // msl_refill logs the members of any other table.
  bool runs_code = own->instance.populates &&
                   (!lua_istable(load->job.L, frame->first) ||
                    msl_has_metakey(&load->job, frame->first, MSL_KEY_PAIRS) ||
                    msl_may_have_callbacks(&load->job, frame->first, MSL_KEY_ON_DESERIALIZING));
  if (runs_code) msl_preserve(load, frame->first);
  if (!own->instance.populates && frame->plan->create)
    msl_note_if_struct(load, frame->plan, frame->first);
  msl_report_loading(load, frame);
  note_if_plain_class(load, frame);
}

static void assign_members(msl_load *load, const msl_frame *frame) {
  lua_State *L = load->job.L;
  const msl_stored *stored = &frame->stored;
  if (frame->plan->filtered) msl_open_context(load); // a policy may complain
  msl_push_plan_hook(load, MSL_HOOK_ASSIGN, frame->plan);
  lua_pushvalue(L, frame->first + OBJECT);
  lua_pushboolean(L, msl_has_marker(stored, MS_MARKER_RAW));
  lua_pushvalue(L, frame->first + CONTENTS);
  lua_pushboolean(L, MSL_OWN(const open_frame, frame)->merges);
  msl_push_data(load, msl_marker_of(stored, MS_MARKER_REMOVED));
  load->offset = stored->node->offset;
  load->fuel -= MSL_FUEL_OF_A_CALL;
  if (MSL_OWN(const open_frame, frame)->instance.populates) {
    msl_call_assigner(load, 7);
    return;
  }
  size_t logged = load->undo.steps.size;
  msl_call_assigner(load, 7);
  load->undo.steps.size = logged; // a new object needs no undoing
}

static msl_result step_open(msl_load *load, msl_frame *frame, msl_result result) {
  lua_State *L = load->job.L;
  const open_frame *own = MSL_OWN(const open_frame, frame);
  bool waits = own->instance.populates && msl_is_building(load);
  if (frame->cursor.stage == 0) {
    if (!waits) start_instance(load, frame);
    msl_start_contents(frame);
  }
  if (frame->cursor.stage < MSL_PATCHES) {
    bool has_live = own->assigns && lua_istable(L, frame->first);
    msl_contents into = {frame->first + CONTENTS, has_live ? frame->first : 0, NULL, false};
    result = msl_fill_contents(load, frame, &into, result);
    if (result != MSL_NOTHING) return result;
    if (waits) msl_leave_frame(load, frame);
    if (frame->scouting) return msl_leave_instance(load, frame, frame->first + CONTENTS);
    if (own->assigns) assign_members(load, frame);
    frame->cursor = (msl_cursor_mark){.stage = MSL_PATCHES};
  }
  return msl_end_instance(load, frame, result);
}

msl_result msl_begin_open(msl_load *load, const msl_instance_start *start, bool merges) {
  const msl_plan *plan = start->plan;
  bool assigns = start->populates || merges || plan->filtered || plan->skip || plan->create;
  const msl_record *unfinished = msl_unfinished_record(load, start->stored->node);
  if (unfinished && unfinished->contents) {
    msl_push_kept(&load->job, unfinished->contents);
  } else {
    assigns ? msl_push_sized(load, start->stored) : lua_pushvalue(load->job.L, start->object);
  }
  msl_frame *frame = msl_begin_instance(load, step_open, start);
  MSL_OWN(open_frame, frame)->assigns = assigns;
  MSL_OWN(open_frame, frame)->merges = merges;
  // The first pass has read a live object's contents, but has not told the object.
  if (start->populates && frame->cursor.stage != 0) start_instance(load, frame);
  return MSL_BEGUN;
}
