// Finding the instances of earlier versions, before a load makes anything.
#ifndef MSL_APPLY_SURVEY_H
#define MSL_APPLY_SURVEY_H

#include "bind/apply/state.h"

// An old instance.
typedef struct {
  ms_json_node *node;
  const msl_plan *plan;
} msl_outdated;

// Lists in `found` the old instances that lie within no other, in the order of the text. It looks
// at each object that names its type, and from those and the root at the places that declare one.
// `places` is for it to work in.
void msl_survey(msl_load *load, msl_kind *kind, ms_json_node *root, ms_buffer *places,
                ms_buffer *found);

#endif
