// The frame of an object whose converter has a field list.
#ifndef MSL_APPLY_FIELDS_H
#define MSL_APPLY_FIELDS_H

#include "bind/apply/instance.h"

msl_result msl_begin_fields(msl_load *load, const msl_instance_start *start);

// Does all that such a frame would, for a node that has no members.
void msl_apply_defaults(msl_load *load, const msl_instance_start *start);

#endif
