// Plain tables, and declared lists and maps.
#ifndef MSL_APPLY_TABLES_H
#define MSL_APPLY_TABLES_H

#include "bind/apply/frames.h"

msl_result msl_read_table(msl_load *load, msl_kind *kind, const msl_stored *stored, int live);

// The class that a table's `$meta` names, and that of a resource's name.
msl_raw_class msl_raw_class_of(msl_load *load, const msl_stored *stored);
msl_raw_class msl_raw_class_named(msl_load *load, const ms_json_node *name);

#endif
