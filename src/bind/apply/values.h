// Reading one value: what its markers and the kind of its place make of it. A scalar is pushed at
// once, and a table or an object begins a frame.
#ifndef MSL_APPLY_VALUES_H
#define MSL_APPLY_VALUES_H

#include "bind/apply/frames.h"

// Reads a value as what a field declares it to be, or with no kind as what the file says it is.
msl_result msl_read(msl_load *load, msl_kind *kind, ms_json_node *node, int live);

// Fills the target itself. The result says nothing, but may have pushed a value.
msl_result msl_read_into(msl_load *load, msl_kind *kind, ms_json_node *node, int target);

// Reads the table that `read` was itself given: its `$type` and `$id` are the caller's.
msl_result msl_read_own_data(msl_load *load, msl_kind *kind, ms_json_node *node, int live);

// For an enum, flags or a date. It begins no frame.
msl_result msl_read_coded(msl_load *load, const msl_kind *kind, ms_json_node *node, int live);

#endif
