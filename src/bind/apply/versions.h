// Instances that were stored by another version of their type.
#ifndef MSL_APPLY_VERSIONS_H
#define MSL_APPLY_VERSIONS_H

#include "bind/apply/stored.h"

// Raises if it is later than the plan's.
bool msl_is_current(msl_load *load, const msl_plan *plan, const msl_stored *stored);

// For an old instance that the survey could not find, as only a `ctx:get` knows its type. Lua
// migrates it, and loads it as a text of its own.
msl_result msl_read_outdated(msl_load *load, const msl_plan *plan, const msl_stored *stored,
                             int live);

// Whether the node, or anything in it, has an id or is a `$ref`. With `inside`, its own id is none.
bool msl_shares_anything(const ms_json_node *node, bool inside);

#endif
