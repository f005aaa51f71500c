// The stages that fill a table with a node's items, pairs and members. Tables, open instances, the
// data for `read`, anchors and closures all have them, in their own frames.
#ifndef MSL_APPLY_CONTENTS_H
#define MSL_APPLY_CONTENTS_H

#include "bind/apply/frames.h"

// A frame that has contents numbers its own stages from MSL_AFTER_CONTENTS, but for 0, its start.
enum { MSL_ITEMS = 1, MSL_PAIR_KEY, MSL_PAIR_VALUE, MSL_MEMBERS, MSL_AFTER_CONTENTS };

typedef struct {
  int table; // the stack position of the one to fill
  int live;  // of the one whose members are the live values of its places, or 0
  msl_kind *of;
  bool needs_whole_members; // a table among them may not be one whose frame has yet to end
} msl_contents;

// Takes the frame from its start to the first of these stages.
void msl_start_contents(msl_frame *frame);

// MSL_NOTHING once the frame is at MSL_AFTER_CONTENTS. MSL_WRONG if a declared item is of the wrong
// kind, which makes the whole member wrong. Anything else is for the loop.
msl_result msl_fill_contents(msl_load *load, msl_frame *frame, const msl_contents *into,
                             msl_result result);

// Pushes the table that a node's contents go into. It is a list even if empty, unless it is
// declared.
void msl_push_empty(msl_load *load, const msl_kind *kind, const msl_stored *stored);

// Whether the node refers to a plain table that is still being filled.
const msl_record *msl_half_filled_table(const msl_load *load, ms_json_node *node);

#endif
