// The background saves whose outcome the game has not seen. If one of them has failed when its Lua
// state closes or the process exits, standard error is all that is left to tell.
#ifndef MS_UNTOLD_H
#define MS_UNTOLD_H

#include "core/task.h"

// The task must stay in place until it is removed or reported.
void ms_untold_add(ms_task *task, const void *owner);

// The task need not have been added.
void ms_untold_remove(ms_task *task);

// Writes out the failures among the owner's tasks, which must be done, and removes them all.
void ms_untold_report(const void *owner);

#endif
