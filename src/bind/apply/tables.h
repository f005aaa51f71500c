// Plain tables, and declared lists and maps.
#ifndef MSL_APPLY_TABLES_H
#define MSL_APPLY_TABLES_H

#include "bind/apply/frames.h"

msl_result msl_read_table(msl_load *load, msl_kind *kind, const msl_stored *stored, int live);

msl_raw_class msl_raw_class_of(msl_load *load, const msl_stored *stored);

// A short cut for the commonest values at a place that has no live value: an unshared table with no
// marker, or with just a `$type` or `$meta` that is known to mean no more than a metatable. False,
// with nothing done, for any other.
bool msl_read_usual_table(msl_load *load, ms_json_node *node, msl_result *result);

#endif
