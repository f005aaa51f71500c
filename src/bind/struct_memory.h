// Reaching the numbers in a native struct without going through Lua values.
#ifndef MSL_STRUCT_MEMORY_H
#define MSL_STRUCT_MEMORY_H

#include "bind/plan.h"

typedef enum {
  MSL_DIRECT_NONE,
  MSL_DIRECT_REAL,
  MSL_DIRECT_INTEGER,
  MSL_DIRECT_NUMBERS,
} msl_direct;

// How a field's kind and its member agree. A kind that names a type must be linked.
static inline msl_direct msl_direct_access(const msl_field *field) {
  const msl_kind *kind = &field->kind;
  const msl_member *member = field->member;
  switch (member->type) {
  case MSL_MEMBER_REAL: return kind->id == MSL_KIND_REAL ? MSL_DIRECT_REAL : MSL_DIRECT_NONE;
  case MSL_MEMBER_INT:
  case MSL_MEMBER_UINT:
    return kind->id >= MSL_KIND_INT && kind->id <= MSL_KIND_MASK ? MSL_DIRECT_INTEGER
                                                                 : MSL_DIRECT_NONE;
  case MSL_MEMBER_VALUE:
    return kind->id == MSL_KIND_TYPE && kind->plan->form == MSL_PLAN_NUMBERS &&
                   kind->plan->whole_value && kind->plan->value_type == (int)member->value_type
               ? MSL_DIRECT_NUMBERS
               : MSL_DIRECT_NONE;
  default: return MSL_DIRECT_NONE;
  }
}

#endif
