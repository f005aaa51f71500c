// core/fold.h for Lua.
#ifndef MSL_SCENE_FOLDING_H
#define MSL_SCENE_FOLDING_H

#include "bind/vm/compat.h"
#include "core/index.h"

// Pushes a folding and the folded text. False, with nothing pushed, if nothing was folded.
bool msl_push_folding(lua_State *L, const ms_json_tape *tape, const ms_index *index,
                      bool keeps_targets);

// Adds `fold`, `unfold`, `folded_ids` and `fold_mark` to the table on top of the stack.
void msl_open_folding(lua_State *L);

#endif
