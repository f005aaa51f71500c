// Checking a value against the kind of its place, and putting its cell.
#ifndef MSL_CAPTURE_VALUES_H
#define MSL_CAPTURE_VALUES_H

#include "bind/capture/seen.h"

// Puts the cell of the value at `index`, in a place of this kind, or NULL.
void msl_capture_value(msl_capture *capture, msl_kind *kind, int index, int type);

// The same for a cdata in a place for numbers. False if it holds none of that kind.
bool msl_capture_boxed(msl_capture *capture, const msl_kind *kind, int index);

// Fills in the row of a declared list or map, which is on top of the stack.
void msl_capture_container(msl_capture *capture, uint32_t node, msl_kind *kind, int table);

#endif
