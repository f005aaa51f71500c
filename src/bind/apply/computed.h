// The fields of a native struct that have a `get`, but neither a `set` nor a member.
#ifndef MSL_APPLY_COMPUTED_H
#define MSL_APPLY_COMPUTED_H

#include "bind/apply/frames.h"

// A stage of the struct's frame, once its other fields are loaded: fills what each `get` gives, and
// complains unless it then gives the stored value. `places` is from msl_find_fields. Returns
// MSL_NOTHING once that is done, and else something for the loop.
msl_result msl_fill_computed(msl_load *load, msl_frame *frame, size_t places, msl_result result);

#endif
