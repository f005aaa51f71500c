// Giving a live object its fields, with each change logged.
#ifndef MSL_APPLY_ASSIGN_H
#define MSL_APPLY_ASSIGN_H

#include "bind/apply/state.h"

typedef struct {
  int object;
  int replaced;  // the instance that it replaces, or 0
  bool fresh;    // made by this load
  bool logged;   // the undo log needs nothing more about it
  uint32_t kept; // 0 until it is needed
  bool inherits; // the field being read is no member of its own, which a rollback must respect
} msl_target;

// Pushes the field's live value and returns its position, or 0 if the place is new. `*borrowed` is
// set if that value is the replaced instance's.
int msl_push_live_field(msl_load *load, const msl_field *field, msl_target *target, bool *borrowed);

// Gives the field the value on top of the stack.
void msl_assign_field(msl_load *load, const msl_field *field, msl_target *target,
                      ms_json_node *node, int live);

// Whether a function goes with this entry of the field's `was`. The second passes the value on top
// of the stack through it.
bool msl_has_conversion(msl_load *load, const msl_field *field, int entry);
void msl_convert_former(msl_load *load, const msl_field *field, int entry);

// Each logs what a rollback needs: of a table's members, and of an object before its `read`.
void msl_preserve(msl_load *load, int table);
void msl_keep_state(msl_load *load, const msl_plan *plan, int object);

#endif
