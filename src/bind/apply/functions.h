// The frame of an object whose converter has `read`.
#ifndef MSL_APPLY_FUNCTIONS_H
#define MSL_APPLY_FUNCTIONS_H

#include "bind/apply/instance.h"

msl_result msl_begin_function(msl_load *load, const msl_instance_start *start);

#endif
