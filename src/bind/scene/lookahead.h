// Asks the processor for memory that a walk is about to need. A scene is walked in the order of its
// ids, which is no order in memory, and waiting for each table would take longer than converting
// it.
//
// These are only hints: nothing is read through the addresses, so one that is out of date is
// harmless.
#ifndef MSL_LOOKAHEAD_H
#define MSL_LOOKAHEAD_H

#include "bind/plan/job.h"
#include "core/word.h"

// For the short string or small table at `index`.
static inline void msl_prefetch_value(lua_State *L, int index) {
  ms_prefetch((uintptr_t)lua_topointer(L, index), 3 * MS_CACHE_LINE);
}

// native.footprint(id, components) -> a string that says where in memory a scene's object lies
int msl_footprint(lua_State *L);

// A footprint also has the sum of these for the object's components, to tell when they change.
static inline uint64_t msl_fingerprint(const void *component) {
  ms_wide mixed = ms_multiply((uintptr_t)component, MS_GOLDEN_RATIO);
  return mixed.high ^ mixed.low;
}

bool msl_footprint_has(lua_State *L, int order, int64_t at, uint64_t fingerprints);

// For the objects that follow the one at `at` in a scene's order.
void msl_look_ahead(const msl_job *job, int order, int64_t at);

// A load replaces the tables in a component, so no footprint has them. The direct reader finds them
// for the objects that follow. Any other asks for an object's typed members when it comes to it.
void msl_look_ahead_at_members(const msl_job *job, int order, int64_t at);
void msl_prefetch_fields(const msl_job *job, const msl_plan *plan, int object);

#endif
