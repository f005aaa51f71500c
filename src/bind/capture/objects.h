// Deciding what an object that takes Lua's help is: a name, a container, plain data, or an
// instance.
#ifndef MSL_OBJECTS_H
#define MSL_OBJECTS_H

#include "bind/capture/seen.h"

// Pushes a seen object, and fills in its row unless that takes a plan, which it then returns.
msl_plan *msl_open_seen(msl_capture *capture, uint32_t number);

#endif
