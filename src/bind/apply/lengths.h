// What `#` gives for a table with holes depends on how its array was sized, so `$length` records
// it.
#ifndef MSL_APPLY_LENGTHS_H
#define MSL_APPLY_LENGTHS_H

#include "bind/apply/stored.h"

// The size of the array for a new table that has `items` items. `length` may be NULL.
int msl_array_size(msl_load *load, const ms_json_node *length, uint32_t items);

// Once the table has its members. False if `#` cannot be made to give that length.
bool msl_settle_length(msl_load *load, const ms_json_node *length, int table, bool is_live);

#endif
