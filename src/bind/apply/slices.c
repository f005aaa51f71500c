// Between slices, the job's part of the stack lies in the list that is the userdata's user value.
#include "bind/apply/slices.h"

#include "bind/apply/load.h"
#include "bind/vm/result.h"
#include "core/opening.h"
#include "core/os/os.h"

static const char NAME[] = "moonstow.sliced_load";

typedef struct {
  msl_task task;
  bool is_open, is_running;
} sliced_load;

static int free_sliced(lua_State *L) {
  sliced_load *own = luaL_checkudata(L, 1, NAME);
  if (own->is_open && !own->is_running) {
    msl_free_load(&own->task.load);
    own->is_open = false;
  }
  return 0;
}

// The tape points into the opening's text, so the user value keeps the opening.
static void take_tape(msl_load *load, ms_opening *opening) {
  load->tape = opening->tape;
  load->index = opening->index;
  opening->tape = (ms_json_tape){0};
  opening->index = (ms_index){0};
  opening->reached = MS_OPENED_ENVELOPE;
}

// native.start_read(runner, session, target, mode, kind, text, opening) -> load
static int start_read(lua_State *L) {
  enum { KIND = 5, TEXT, OPENING };
  lua_settop(L, OPENING);
  msl_kind *kind = lua_touserdata(L, KIND);
  ms_opening *opening = lua_touserdata(L, OPENING);
  msl_text text;
  text.bytes = luaL_checklstring(L, TEXT, &text.size);
  sliced_load *own = msl_push_owner(L, sizeof *own, NAME, free_sliced);
  msl_load *load = &own->task.load;
  msl_start_job(&load->job, L);
  // One that a slice made would be lost with that slice's stack.
  msl_need_table(&load->job, MSL_MADE);
  msl_need_table(&load->job, MSL_NODES);
  int count = lua_gettop(L);
  lua_pushvalue(L, count - 1); // the userdata, which is under the runner
  lua_createtable(L, count, 0);
  for (int slot = 1; slot <= count; slot++) {
    lua_pushvalue(L, slot);
    lua_rawseti(L, -2, slot);
  }
  msl_setuservalue(L, -2);
  own->task.kind = kind;
  own->task.is_sliced = own->is_open = true;
  if (opening && opening->reached == MS_OPENED_DATA) {
    take_tape(load, opening);
  } else {
    own->task.text = text;
  }
  return 1;
}

// A forward reference leads far ahead on the tape, so the count of nodes read limits this.
static double progress_of(const msl_task *task) {
  const msl_load *load = &task->load;
  if (task->phase >= MSL_PHASE_FILLING) return 1;
  const msl_frame *top = task->loop.top;
  if (!top) return 0;
  const ms_json_node *at = top->cursor.at ? top->cursor.at : top->stored.node;
  size_t nodes = MS_COUNT(ms_json_node, load->tape.nodes);
  double position = (double)at->offset / (double)load->tape.size;
  double work = (double)load->work_done / (double)nodes;
  return position < work ? position : work;
}

// native.step_read(load, seconds) -> false, progress | true, the results of native.read
// With no `seconds`, it finishes the load.
static int step_read(lua_State *L) {
  sliced_load *own = luaL_checkudata(L, 1, NAME);
  luaL_argcheck(L, own->is_open && !own->is_running, 1, "this load is over, or is running");
  bool to_the_end = lua_isnoneornil(L, 2);
  double seconds = luaL_optnumber(L, 2, 0);
  msl_load *load = &own->task.load;
  lua_settop(L, 1);
  msl_getuservalue(L, 1);
  for (int slot = MSL_CONSTANTS; slot <= MSL_FRAME; slot++) {
    lua_rawgeti(L, -1, slot);
    lua_insert(L, slot);
  }
  load->job.L = L;
  load->deadline = to_the_end ? 0 : ms_os_clock() + seconds;
  msl_refuel(load, to_the_end || seconds > 0);
  own->is_running = true;
  own->is_open = false; // should the end of the load raise, it has been freed already
  int results = msl_advance(&own->task, to_the_end);
  own->is_running = false;
  own->is_open = results == 0;
  if (results == 0) lua_pushnumber(L, (lua_Number)progress_of(&own->task));
  lua_pushboolean(L, results != 0);
  results = results ? results : 1;
  lua_insert(L, -1 - results);
  return results + 1;
}

void msl_open_slices(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"start_read", start_read},
      {"step_read", step_read},
      {"drop_read", free_sliced},
      {NULL, NULL},
  };
  msl_setfuncs(L, functions);
}
