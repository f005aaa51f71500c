// Reaching the members of a native struct without going through Lua values.
#ifndef MSL_STRUCT_MEMORY_H
#define MSL_STRUCT_MEMORY_H

#include "bind/job.h"

typedef enum {
  MSL_DIRECT_NONE,
  MSL_DIRECT_BOOL,
  MSL_DIRECT_CHARS,
  MSL_DIRECT_REAL,
  MSL_DIRECT_INTEGER,
  MSL_DIRECT_NUMBERS,
} msl_direct;

// How a field's kind and its member agree. `plain_assets`: an asset is no more than its name.
static inline msl_direct msl_direct_access(msl_job *job, msl_field *field, bool plain_assets) {
  msl_kind *kind = &field->kind;
  const msl_member *member = field->member;
  switch (member->type) {
  case MSL_MEMBER_BOOL: return kind->id == MSL_KIND_BOOL ? MSL_DIRECT_BOOL : MSL_DIRECT_NONE;
  case MSL_MEMBER_CHARS:
    return kind->id == MSL_KIND_STRING || (kind->id == MSL_KIND_ASSET && plain_assets)
               ? MSL_DIRECT_CHARS
               : MSL_DIRECT_NONE;
  case MSL_MEMBER_REAL: return kind->id == MSL_KIND_REAL ? MSL_DIRECT_REAL : MSL_DIRECT_NONE;
  case MSL_MEMBER_INT:
  case MSL_MEMBER_UINT:
    return kind->id >= MSL_KIND_INT && kind->id <= MSL_KIND_MASK ? MSL_DIRECT_INTEGER
                                                                 : MSL_DIRECT_NONE;
  case MSL_MEMBER_VALUE:
    return kind->id == MSL_KIND_TYPE && msl_plan_of_kind(job, kind)->form == MSL_PLAN_NUMBERS &&
                   kind->plan->whole_value && kind->plan->value_type == (int)member->value_type
               ? MSL_DIRECT_NUMBERS
               : MSL_DIRECT_NONE;
  }
  return MSL_DIRECT_NONE;
}

#endif
