// Plain data: the tape as Lua tables, in which types and names are ordinary members. It runs none
// of the game's code and reads nothing live, so it needs no frames.
#ifndef MSL_APPLY_DATA_H
#define MSL_APPLY_DATA_H

#include "bind/apply/state.h"

typedef enum {
  MSL_AS_JSON,    // `$` means nothing
  MSL_AS_DATA,    // only shared tables are remembered
  MSL_AS_VIEW,    // each table is remembered, and `ctx:get` can read from it
  MSL_AS_PREVIEW, // the same, and a number that only a struct's member can hold is no error
} msl_data_form;

void msl_push_data_as(msl_load *load, ms_json_node *node, msl_data_form form);

// A new table of the members from `first` on, which are no markers. Those before have scalars.
void msl_push_members_as_data(msl_load *load, ms_json_node *object, ms_json_node *first);

// As a view; nil for no node.
static inline void msl_push_data(msl_load *load, ms_json_node *node) {
  node ? msl_push_data_as(load, node, MSL_AS_VIEW) : lua_pushnil(load->job.L);
}

#endif
