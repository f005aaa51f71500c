// The one rule for whether a stored table or object fills the live one or replaces it.
#ifndef MSL_APPLY_FILL_RULE_H
#define MSL_APPLY_FILL_RULE_H

#include "bind/apply/stored.h"

typedef enum {
  MSL_REPLACE,    // a new one is made
  MSL_FILL,       // the live one gets the contents, and keeps its identity
  MSL_PATCH_COPY, // a copy of the live one gets them, since a prefab may share it with others
  MSL_NO_TARGET,  // it could only fill, and there is nothing live
} msl_treatment;

// `plan` is NULL for a plain table, a list or a map.
msl_treatment msl_treat_any(msl_load *load, const msl_plan *plan, const msl_stored *stored,
                            int live);

MS_INLINE msl_treatment msl_treat(msl_load *load, const msl_plan *plan, const msl_stored *stored,
                                  int live) {
  bool usual = !stored->in_place && !msl_has_marker(stored, MS_MARKER_DIFF) &&
               load->merge != MSL_MERGE_DEEP && !(plan && (plan->component || plan->read));
  return usual ? MSL_REPLACE : msl_treat_any(load, plan, stored, live);
}

// For a component that is about to be filled through a place that holds it, as other places may.
// If another stored object has filled it, this one replaces it there, or else must be equal.
msl_treatment msl_claim_component(msl_load *load, const msl_plan *plan, const msl_stored *stored,
                                  int live);

// Whether the live value at an undeclared place may be the one to fill, whatever the file says of
// other places.
static inline bool msl_trusts_place(const msl_load *load, const msl_stored *stored) {
  return stored->in_place || msl_has_marker(stored, MS_MARKER_DIFF) ||
         load->merge == MSL_MERGE_DEEP;
}

// Whether what is filled or patched keeps the members that the file lacks.
static inline bool msl_merges(const msl_load *load, const msl_stored *stored,
                              msl_treatment treatment) {
  return msl_has_marker(stored, MS_MARKER_DIFF) ||
         (treatment != MSL_REPLACE && load->merge != MSL_MERGE_NONE);
}

#endif
