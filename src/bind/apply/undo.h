// The undo log: what a load has changed so far, and how to put it back.
#ifndef MSL_UNDO_H
#define MSL_UNDO_H

#include "bind/plan/job.h"

typedef struct {
  ms_buffer steps;
  ms_buffer bytes;      // old numbers and old members of structs
  ms_buffer containers; // the host's, which hold old contents, or new ones once those are undone
} msl_undo;

// `object` is the number of a kept value; `old` and `value` are stack positions.
void msl_log_field(msl_job *job, msl_undo *undo, uint32_t object, const msl_field *field, int old);

// The same for a raw member of a table, whose key is at `key`. Undoing these needs no memory, with
// one exception: the collector may drop the slot of a key that was removed, and Lua then rebuilds
// the table to add it. So before a table of `count` members loses a key, the third sets aside
// memory for that, which a rollback frees first.
void msl_log_raw_member(msl_job *job, msl_undo *undo, uint32_t table, int key, int old);
void msl_log_metatable(msl_job *job, msl_undo *undo, int table);
void msl_reserve_for_keys(msl_job *job, msl_undo *undo, size_t count);

// Whether assigning a member may do more than store it.
bool msl_runs_code_when_set(lua_State *L, int object);

// Logs every field at once if setting one may change another, and then returns true. Otherwise
// the caller logs each field as it changes.
bool msl_log_object(msl_job *job, msl_undo *undo, msl_plan *plan, int object);

// Logs the members that the plan stores, and has the host told if the load succeeds.
void msl_log_struct(msl_job *job, msl_undo *undo, const msl_plan *plan, int handle);

// Logs a copy of a member that is not flat, before a script's value is assigned to it.
void msl_log_member(msl_job *job, msl_undo *undo, const msl_field *field, int handle);

// Logs the flat items of the array or optional at `part` or, with a plan, their flat members.
void msl_log_items(msl_job *job, msl_undo *undo, const msl_plan *plan, int part);

// Swaps an empty container into the string, sequence or optional at `part`. The log keeps the old
// one, with its items untouched and where they were, until it is freed.
void msl_swap_in_empty(msl_job *job, msl_undo *undo, int part);

void msl_log_value(msl_job *job, msl_undo *undo, const msl_plan *plan, int value,
                   const double *old);

// Pops a function that undoes something.
void msl_log_call(msl_job *job, msl_undo *undo);

// Undoes all that was logged since `steps` had the size `mark`. Never raises: a step that does is
// passed over.
void msl_roll_back(msl_job *job, msl_undo *undo, size_t mark);

// Tells the host about each of its structs that the load has filled.
void msl_announce_structs(msl_job *job, const msl_undo *undo);

void msl_free_undo(msl_undo *undo);

#endif
