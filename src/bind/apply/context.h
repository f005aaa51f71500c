// What a converter's `ctx` needs in order to come back into the load that called it.
#ifndef MSL_APPLY_CONTEXT_H
#define MSL_APPLY_CONTEXT_H

#include "bind/apply/state.h"

// The session gets a box that points at the load until it ends, and the frame's tables.
void msl_open_context(msl_load *load);

// Calls the hook, pushed with its arguments, that runs a converter's `create` or `read` for a node.
// `reading` is that node for a `read`, else NULL.
void msl_call_converter(msl_load *load, ms_json_node *node, ms_json_node *reading, int arguments,
                        int results);

// So that `ctx:get` can read a member of the table from the tape.
void msl_note_node(msl_load *load, int table, ms_json_node *node);

// Adds the functions that `ctx` calls to the table on top of the stack.
void msl_open_context_functions(lua_State *L);

#endif
