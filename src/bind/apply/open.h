// The frame of an instance of an open class.
#ifndef MSL_APPLY_OPEN_H
#define MSL_APPLY_OPEN_H

#include "bind/apply/instance.h"

// With `merges`, the instance keeps the members that the file lacks.
msl_result msl_begin_open(msl_load *load, const msl_instance_start *start, bool merges);

#endif
