// The text of a load: parsing and indexing it, and bringing its objects up to date.
#ifndef MSL_APPLY_TEXT_H
#define MSL_APPLY_TEXT_H

#include "bind/apply/state.h"

// Parses and indexes a text that outlives the load. Raises if it is no JSON.
void msl_parse(msl_load *load, msl_text text, size_t from, bool relaxed);

// For a tape and an index that another thread has made, and that the load now owns.
void msl_start_tape(msl_load *load, size_t from);

// If the text has instances of earlier versions, has Lua migrate them, and takes up the new text.
void msl_migrate(msl_load *load, msl_kind *kind, bool relaxed);

// Has Lua make whole objects of the text's overrides, and takes up the new text.
void msl_apply_prefabs(msl_load *load, const msl_kind *kind);

// Frees the tape, and all that points into it.
void msl_free_text(msl_load *load);

// Adds `names_in` and `markers` to the table on top of the stack.
void msl_open_texts(lua_State *L);

#endif
