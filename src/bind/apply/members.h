// Finding the fields of a plan among the members of an object on the tape.
#ifndef MSL_APPLY_MEMBERS_H
#define MSL_APPLY_MEMBERS_H

#include "bind/apply/stored.h"

typedef struct {
  ms_json_node *node; // NULL if the file lacks it
  int old_name;       // the entry of the field's `was` that goes with the name it is under, or 0
} msl_member_place;

// Appends one for each field to `load->members`, and returns the position of the first. Sets
// `*strays` if the object has other members, but for markers.
size_t msl_find_fields(msl_load *load, const msl_plan *plan, const msl_stored *stored,
                       bool *strays);

#endif
