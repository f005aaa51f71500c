// Loading the members of native structs that are not flat.
//
// A struct, an array and the item of an optional are filled where they are. A string, a sequence
// and an empty optional are swapped for a new container, which is then filled, since only swapping
// back can undo a change of size.
#ifndef MSL_APPLY_SEQUENCE_H
#define MSL_APPLY_SEQUENCE_H

#include "bind/apply/assign.h"
#include "bind/apply/frames.h"
#include "bind/apply/members.h"

static inline bool msl_is_compound(const msl_field *field) {
  return field->member && MS_UNLIKELY(!field->member->flat) && !field->set;
}

// MSL_NOTHING, with nothing done, if the value has to pass through a `was` function. Any result
// only says that the member has been dealt with.
msl_result msl_fill_compound(msl_load *load, msl_field *field, msl_member_place place, int object);

// Gives the member the value on top of the stack, and may leave more there.
void msl_assign_compound(msl_load *load, const msl_field *field, int object,
                         const ms_json_node *node);

// msl_assign_field, for these members too.
static inline void msl_assign_any(msl_load *load, const msl_field *field, msl_target *target,
                                  ms_json_node *node, int live) {
  if (msl_is_compound(field))
    msl_assign_compound(load, field, target->object, node);
  else
    msl_assign_field(load, field, target, node, live);
}

// Fills the array or sequence whose handle is at `list`.
msl_result msl_fill_native_list(msl_load *load, msl_kind *kind, ms_json_node *node, int list);

#endif
