// Giving a live table new members. It is the one way in which a load changes a table's raw members,
// be that the target, an anchor or an instance of an open class.
#ifndef MSL_APPLY_REFILL_H
#define MSL_APPLY_REFILL_H

#include "bind/apply/state.h"

// Gives the table each member of `members` that it lacks or has otherwise. Of the keys of `scope`,
// which may be the table itself or 0, it removes those that `members` lacks. Logs each change.
void msl_refill(msl_load *load, int table, int members, int scope);

// Pops a metatable or nil, and gives it to a live table.
void msl_replace_metatable(msl_load *load, int table);

// Calls a function that has been pushed with its arguments, and that decides which members an
// object is to get. If it gives a table, its members and a scope, they go to msl_refill.
void msl_call_assigner(msl_load *load, int arguments);

#endif
