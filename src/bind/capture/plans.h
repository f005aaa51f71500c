// Running a plan over an object. With values.h and objects.h it is one recursion, which goes only
// into value types and into what a getter has just given; all else goes through the queue.
#ifndef MSL_CAPTURE_PLANS_H
#define MSL_CAPTURE_PLANS_H

#include "bind/capture/seen.h"

// Past so many levels that a load cannot put off, only formatting can tell if they are too many.
enum { MSL_SURELY_LOADABLE = 8 };
void msl_count_nested(msl_capture *capture);

// Value types have no ids, so only this count would stop one that keeps making another.
void msl_count_value(msl_capture *capture);

// For a value type or a part of a native struct, which is stored wherever it is met.
void msl_capture_now(msl_capture *capture, msl_plan *plan, int object);

// Calls `on_serializing`. Returns whether `on_serialized` is then due.
bool msl_begin_object(msl_capture *capture, const msl_plan *plan, int object);
void msl_end_object(msl_capture *capture, uint32_t node);

// Fills in the row of an object that is no scene.
void msl_run_plan(msl_capture *capture, uint32_t node, msl_plan *plan, int object);

#endif
