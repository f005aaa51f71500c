// The one look-up for all that is stored by name and not by content: objects of scenes, and what
// belongs to the program. The hook `locate` decides.
#ifndef MSL_NAMES_H
#define MSL_NAMES_H

#include "bind/capture/seen.h"

typedef enum {
  MSL_UNNAMED, // nothing is done
  MSL_DONE,    // its node has its row, or waits until all the scenes of the save are known
  MSL_MEMBERS, // its row has begun with a marker, and the table on the stack has its members
  MSL_PLANNED, // the same, and its node has the layout of the plan to run
} msl_naming;

// For the seen object at `index`. `last_chance`: it has no converter, and would fail the save.
msl_naming msl_store_by_name(msl_capture *capture, uint32_t number, int index, bool last_chance);

#endif
