// The seven value types, as userdata that hold doubles.
#ifndef MSL_VALUE_H
#define MSL_VALUE_H

#include "bind/compat.h"

typedef enum {
  MSL_VECTOR2,
  MSL_VECTOR3,
  MSL_VECTOR4,
  MSL_QUATERNION,
  MSL_COLOR,
  MSL_RECT,
  MSL_BOUNDS, // its six numbers are the center and then the size
  MSL_VALUE_TYPES,
} msl_value_type;

typedef struct {
  const char *name;
  int numbers;
  int members;
  const char *member_names[4];
} msl_value_info;

extern const msl_value_info msl_value_infos[MSL_VALUE_TYPES];

// Pushes a new value and returns its numbers, all zero.
double *msl_push_value(lua_State *L, msl_value_type type);

// The numbers of the value at `index`, or NULL if it is anything but a value of that type.
double *msl_to_value(lua_State *L, int index, msl_value_type type);

// Adds `values`, the constructors by name, to the table on top of the stack.
void msl_open_values(lua_State *L);

#endif
