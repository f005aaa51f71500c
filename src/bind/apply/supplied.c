#include "bind/apply/supplied.h"

#include "bind/apply/contents.h"
#include "bind/apply/data.h"
#include "bind/apply/fill_rule.h"
#include "bind/apply/match.h"
#include "bind/apply/names.h"
#include "bind/apply/objects.h"
#include "bind/apply/refill.h"

// The frame's values. The first three are what the hook `find` gives. A new object has no LIVE.
enum { OBJECT, ASSIGN, LIVE, CONTENTS };

typedef struct {
  bool is_live, merges;
} supplied_frame;

typedef struct {
  ms_json_node *node;
  uint32_t object, assign, contents;
  uint32_t calls; // the load's count when it was made
  bool merges;
} assignment;

// Takes the stack positions of the object, and of its function and contents.
static void assign(msl_load *load, ms_json_node *node, int first, bool merges) {
  lua_State *L = load->job.L;
  lua_pushvalue(L, first + ASSIGN);
  lua_pushvalue(L, first + CONTENTS);
  lua_pushboolean(L, merges);
  msl_push_data(load, ms_find_marker(node, MS_MARKER_REMOVED));
  lua_pushvalue(L, first + OBJECT);
  msl_pushint64(L, node->offset);
  load->offset = node->offset;
  load->fuel -= MSL_FUEL_OF_A_CALL;
  msl_call_assigner(load, 5);
}

static void note_assignment(msl_load *load, const msl_frame *frame, bool merges) {
  msl_job *job = &load->job;
  assignment made = {frame->stored.node, .calls = load->calls, .merges = merges};
  made.object = msl_keep(job, frame->first + OBJECT);
  made.assign = msl_keep(job, frame->first + ASSIGN);
  made.contents = msl_keep(job, frame->first + CONTENTS);
  *(assignment *)msl_append(job, &load->assignments, sizeof made) = made;
}

void msl_reassign_anchors(msl_load *load) {
  lua_State *L = load->job.L;
  int first = lua_gettop(L) + 1;
  for (size_t i = 0; i < MS_COUNT(assignment, load->assignments); i++) {
    assignment made = MS_ARRAY(assignment, load->assignments)[i];
    if (made.calls == load->calls) return;
    msl_push_kept(&load->job, made.object);
    msl_push_kept(&load->job, made.assign);
    lua_pushnil(L);
    msl_push_kept(&load->job, made.contents);
    assign(load, made.node, first, made.merges);
    lua_settop(L, first - 1);
  }
}

// A closure takes its variables' values out of their boxes, so those must be whole.
static msl_result step_supplied(msl_load *load, msl_frame *frame, msl_result result) {
  const supplied_frame *own = MSL_OWN(const supplied_frame, frame);
  int first = frame->first;
  msl_contents into = {first + CONTENTS, own->is_live ? first + LIVE : 0, NULL, !own->is_live};
  result = msl_fill_contents(load, frame, &into, result);
  if (result != MSL_NOTHING) return result;
  if (own->is_live && msl_is_building(load)) msl_leave_frame(load, frame);
  if (frame->scouting) {
    uint32_t contents = msl_keep(&load->job, first + CONTENTS);
    uint32_t assigner = own->is_live ? 0 : msl_keep(&load->job, first + ASSIGN);
    msl_record *record = msl_record_of(load, frame->stored.node);
    record->contents = contents;
    record->assign = assigner;
    return MSL_LEFT;
  }
  assign(load, frame->stored.node, first, own->merges);
  if (own->is_live) note_assignment(load, frame, own->merges);
  return msl_end_frame(load, frame);
}

// A closure that the first pass has made is not made again.
static void push_found(msl_load *load, const msl_stored *stored) {
  const msl_record *unfinished = msl_unfinished_record(load, stored->node);
  if (!unfinished || !unfinished->assign) {
    msl_push_supplied(load, stored);
    return;
  }
  msl_push_kept(&load->job, unfinished->value);
  msl_push_kept(&load->job, unfinished->assign);
  lua_pushnil(load->job.L);
}

static msl_result begin_members(msl_load *load, const msl_stored *stored, int first) {
  const msl_record *unfinished = msl_unfinished_record(load, stored->node);
  unfinished && unfinished->contents ? msl_push_kept(&load->job, unfinished->contents)
                                     : msl_push_sized(load, stored);
  msl_frame *frame = msl_begin_frame(load, step_supplied, stored, first);
  supplied_frame *own = MSL_OWN(supplied_frame, frame);
  own->is_live = lua_istable(load->job.L, first + LIVE);
  own->merges = msl_merges(load, stored, MSL_FILL);
  frame->manner.for_converter = false;
  frame->holds = true;
  if (frame->cursor.stage == 0) msl_start_contents(frame);
  return MSL_BEGUN;
}

msl_result msl_read_supplied(msl_load *load, msl_stored *stored) {
  lua_State *L = load->job.L;
  const msl_record *made = msl_made_record(load, stored->node);
  if (made) return msl_push_made(load, made);
  int first = lua_gettop(L) + 1;
  push_found(load, stored);
  if (lua_isnil(L, first)) {
    lua_settop(L, first);
    return MSL_PUSHED;
  }
  if (lua_isboolean(L, first))
    return msl_pop_after(load, first, msl_leave_node(load, stored->node));
  msl_plan *plan = lua_touserdata(L, first + ASSIGN);
  if (!plan || plan->form != MSL_PLAN_SCENE)
    msl_match(load, stored->node, plan ? first : msl_table_or_none(L, first + LIVE));
  // Whatever holds a live object leads to something that the first pass cannot finish.
  load->live_reached += plan || !lua_isnil(L, first + LIVE);
  uint32_t value = msl_keep(&load->job, first);
  msl_need_record(load, stored->node)->value = value;
  stored->in_place = true;
  if (!plan) return begin_members(load, stored, first);
  bool for_converter = load->manner.for_converter;
  load->manner.for_converter = false;
  msl_result result = msl_read_object(load, plan, stored, first);
  load->manner.for_converter = for_converter;
  if (result == MSL_BEGUN) {
    load->begun->outcome = MSL_PUSHED;
    load->begun->always_gives_object = true;
  } else if (result == MSL_LEFT) {
    msl_leave_node(load, stored->node);
  } else {
    msl_record_of(load, stored->node)->progress = MSL_WHOLE;
    lua_settop(L, first);
    result = MSL_PUSHED;
  }
  return msl_pop_after(load, first, result);
}
