// The one look-up for all that a file holds by name: objects of scenes, assets, and what belongs to
// the program. The hook `find` answers it.
#ifndef MSL_APPLY_NAMES_H
#define MSL_APPLY_NAMES_H

#include "bind/apply/stored.h"

// Also takes the bare id that a `ref` field holds.
msl_result msl_read_reference(msl_load *load, const msl_stored *stored);

// Pushes the object, the plan or the function that fills it, and for a function the live members
// that the file may reach, or nil. All are nil if there is no such object.
void msl_push_supplied(msl_load *load, const msl_stored *stored);

bool msl_has_anchor(msl_load *load, const ms_json_node *name);

// Whether the target is an anchor that must be filled as one, even by a file that does not say so.
bool msl_targets_anchor(const msl_load *load);

bool msl_ask_if_protected(msl_load *load, int live);

// Whether the live value is the program's, which a file may not reach into by its place.
MS_INLINE bool msl_is_protected(msl_load *load, int live) {
  return msl_is_named(&load->job, live) && msl_ask_if_protected(load, live);
}

// Pushes { marker, name, marker, name... } for all of the program's that a text names.
void msl_push_names(lua_State *L, const ms_json_tape *tape, const ms_index *index);

msl_result msl_read_asset(msl_load *load, const msl_kind *kind, ms_json_node *node, int live);

// Replaces the stored value, on top of the stack, with what the kind's function makes of it.
// False, with the value popped, if that is nil.
bool msl_restore(msl_load *load, const msl_kind *kind, int live);

#endif
