// One load, from a text to its value or its error, with everything put back.
#ifndef MSL_APPLY_LOAD_H
#define MSL_APPLY_LOAD_H

#include "bind/apply/frames.h"

typedef enum {
  MSL_PHASE_PARSING,
  MSL_PHASE_PLANNING,
  MSL_PHASE_MATCHING,
  MSL_PHASE_BUILDING,  // the first pass; or the only one, if the file reaches nothing live
  MSL_PHASE_FILLING,   // the second pass, and all that follows
  MSL_PHASE_COMMITTED, // nothing can be undone any more
} msl_phase;

typedef struct {
  msl_load load;
  msl_kind *kind;
  msl_text text; // none if another thread has made the tape
  size_t from;
  bool relaxed;
  bool is_sliced;
  msl_phase phase;
  msl_loop loop;
  uint32_t result; // kept, once the root has been read
} msl_task;

// Works until the deadline or, with `to_the_end`, until the load is over. The job's frame is on the
// stack. Returns how many results it has pushed, as native.read gives them; 0 if there is more to
// do. A load that is over has been freed.
int msl_advance(msl_task *task, bool to_the_end);

// Frees a load. If it has not been finished, its first pass has changed nothing.
void msl_free_load(msl_load *load);

// Adds the functions for loading to the table on top of the stack.
void msl_open_loading(lua_State *L);

#endif
