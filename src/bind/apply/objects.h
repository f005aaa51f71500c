// Instances: which plan applies to one, where its object comes from, and what its frame has in
// common with those of the other forms of plan.
#ifndef MSL_APPLY_OBJECTS_H
#define MSL_APPLY_OBJECTS_H

#include "bind/apply/frames.h"

// For a value that has `$type`, or whose place declares a type.
msl_result msl_read_typed(msl_load *load, msl_kind *kind, msl_stored *stored, int live);

// Once the plan is known.
msl_result msl_read_object(msl_load *load, msl_plan *plan, const msl_stored *stored, int live);

// The plan for a `$type`, or NULL after a complaint. Clears `*live` if that is of another type.
msl_plan *msl_plan_of_stored(msl_load *load, const msl_kind *kind, const msl_stored *stored,
                             int *live, bool quietly);

#endif
