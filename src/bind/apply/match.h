// Pairs the typed objects in a file with the live ones at the same places in the target.
//
// This runs ahead of reading, because a file may refer to a scene's object before it gets to the
// scene, and may spell out a shared component at a place where the target does not have it.
#ifndef MSL_APPLY_MATCH_H
#define MSL_APPLY_MATCH_H

#include "bind/apply/state.h"

// Finds out which of the file's types have any use for a match. Without one, the rest do nothing.
void msl_prepare_matching(msl_load *load);

// Notes each match on its node's record. The second pass also opens each scene that it matches.
void msl_match(msl_load *load, ms_json_node *node, int live);

// The same in slices. The second returns false if its time is over.
void msl_start_match(msl_load *load, ms_json_node *node, int live);
bool msl_go_on_matching(msl_load *load);

// Opens the scenes that anchors are or hold, since a reference may come before its scene.
void msl_match_anchors(msl_load *load);

// Between the passes, since the game may have moved its objects.
void msl_forget_matches(msl_load *load);

#endif
