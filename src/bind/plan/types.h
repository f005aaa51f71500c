// Finding the plan for an object, a kind or a name.
#ifndef MSL_TYPES_H
#define MSL_TYPES_H

#include "bind/plan/job.h"

// What the job knows of a metatable, or NULL. Runs no Lua code, and allocates nothing.
MS_INLINE msl_class *msl_known_class(const msl_job *job, const void *metatable) {
  msl_class *known = &job->runner->classes[msl_hash_address(metatable, MSL_CLASS_BITS)];
  return known->metatable == metatable && known->job == job->serial ? known : NULL;
}

// The same for the object's metatable, which it learns if need be. NULL if it has none.
// The result holds until the next call.
msl_class *msl_class_of(msl_job *job, int object);

// Whether the value at `index` may be stored by name. Runs no Lua code, and allocates nothing.
static inline bool msl_is_named(const msl_job *job, int index) {
  if (!msl_may_be_named(job->runner->names, lua_topointer(job->L, index))) return false;
  msl_push_constant(job, MSL_NAMED);
  lua_pushvalue(job->L, index);
  bool named = msl_gettable(job->L, -2) != LUA_TNIL; // its `__index` is in C
  lua_pop(job->L, 2);
  return named;
}

// Whether the object may have one of the two callbacks whose keys start at `first`.
bool msl_may_have_callbacks(msl_job *job, int object, msl_constant first);

// The plan that the object's metatable is known to have, or NULL. Runs no Lua code.
msl_plan *msl_cached_plan_of(const msl_job *job, int object);

// The plan of the object's own type, or NULL. `*plain` says whether that is because it is a table
// with no type; otherwise it has no converter.
msl_plan *msl_plan_of(msl_job *job, int object, bool *plain);

// The plan of the type whose name is at `name`, fit for the object at `object` unless that is 0.
msl_plan *msl_plan_named(msl_job *job, int name, int object);

// The kind at `index`, or NULL if that is anything but one that this job's runner compiled.
msl_kind *msl_to_kind(const msl_job *job, int index);

// The plan that a kind names. Raises TypeUnavailable if there is none.
msl_plan *msl_link(msl_job *job, msl_kind *kind);

static inline msl_plan *msl_plan_of_kind(msl_job *job, msl_kind *kind) {
  return kind->plan ? kind->plan : msl_link(job, kind);
}

// The plan for an object in a place that is declared as `kind`, or NULL if it does not belong
// there. `*sliced` is set if that plan is for a base of its type.
msl_plan *msl_plan_in(msl_job *job, msl_kind *kind, int object, bool *sliced);

// The plan for the same type, under the policy of the class that holds it.
msl_plan *msl_plan_under(msl_job *job, msl_plan *plan, int policy);

static inline bool msl_same_type(const msl_plan *a, const msl_plan *b) {
  return a == b || msl_same_text(a->name, b->name);
}

#endif
