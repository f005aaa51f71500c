// Stored data that the rules do not know. It is reported, fails the load, or is kept for a save.
#ifndef MSL_APPLY_UNKNOWN_H
#define MSL_APPLY_UNKNOWN_H

#include "bind/apply/members.h"

// For the member at `key`, of the instance at `object`. With 0 for that, it cannot be kept.
void msl_leave_unread(msl_load *load, const msl_plan *plan, ms_json_node *key, int object,
                      bool in_patches);

// The same for all members that are not among the places from `first` on.
void msl_leave_strays(msl_load *load, const msl_plan *plan, ms_json_node *node, size_t first,
                      int object);

// Before an instance is filled: forgets what an earlier load kept for it, or what of that a diff
// removes, and keeps the versions of modules that are absent.
void msl_renew_kept(msl_load *load, const msl_plan *plan, const msl_stored *stored, int object);

// Pushes a placeholder for an instance, a name or a reference. False, with nothing pushed, unless
// the load keeps such data and its being unknown is all that is wrong with it. `live` is what
// a diff of it is to change, or 0.
bool msl_push_stand_in(msl_load *load, ms_json_node *node, bool is_reference, int live);

// Gives each placeholder the members that the game had put in it, which `$added` lists.
void msl_fill_placeholders(msl_load *load);

// Fills the game's anchors that only kept data holds, which then shares them like any other table.
void msl_fill_kept_anchors(msl_load *load);

// Tells the session what the load made of each table that kept data shares with the rest.
void msl_link_unknown_data(msl_load *load);

void msl_place_ignored(msl_load *load);

#endif
