// Ids for text that is kept under version control.
//
// Counted ids mean different tables in two branches, so a merge by lines can join one branch's
// reference to the other's table. These ids are hashes of where a table is spelt out and of what it
// holds, so such a reference is right or dangling.
#ifndef MS_STABLE_IDS_H
#define MS_STABLE_IDS_H

#include "core/buffer.h"
#include "core/error.h"
#include "core/span.h"

// Fills an empty buffer with a copy of the data's compact text, which has such ids.
bool ms_stabilize_ids(ms_buffer *out, ms_span data, ms_error *error);

#endif
