// A short cut for the commonest values at a place that has no live value: a `$ref` to what has been
// made, and a table with no marker but an id and a `$type` or `$meta` that means only a metatable.
#ifndef MSL_APPLY_USUAL_H
#define MSL_APPLY_USUAL_H

#include "bind/apply/frames.h"

// False, with nothing done, for any other value.
bool msl_read_usual(msl_load *load, ms_json_node *node, msl_result *result);

// Whether none of the game's code is given a value of this file before the load settles. A `$ref`
// may then *promise* a table: make it, and leave its members for its own place. So the text is read
// in order, which is faster, and leaves each table beside its members in memory.
bool msl_has_only_tables(msl_load *load);

#endif
