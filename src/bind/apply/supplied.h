// Objects that the program supplies, and whose contents the file has: anchors and closures.
#ifndef MSL_APPLY_SUPPLIED_H
#define MSL_APPLY_SUPPLIED_H

#include "bind/apply/frames.h"

// One that a tolerant load cannot find is nil.
msl_result msl_read_supplied(msl_load *load, msl_stored *stored);

// The game's functions may have changed an anchor after the load had filled it. This fills it
// again.
void msl_reassign_anchors(msl_load *load);

#endif
