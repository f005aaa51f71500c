// Refuses a save whose field list is plainly not that of its objects, and so would lose their data:
// a field is misspelt, a game's own class has the name of a stock type, or a subclass is
// undeclared. plans/misfits.lua judges.
#ifndef MSL_MISFITS_H
#define MSL_MISFITS_H

#include "bind/capture/state.h"

// For an object whose plan has `check_stand_in`.
void msl_check_stand_in(msl_capture *capture, msl_plan *plan, int object);

// Whether the object is of an undeclared subclass of the kind's class, and would load as that
// class.
bool msl_would_slice(msl_capture *capture, msl_kind *kind, int object);

// For a table that lacks a field that no object has had yet.
void msl_note_misspellings(msl_capture *capture, msl_plan *plan, int table);

// Once all is captured: fails for a field that was noted, and that still no object has had.
void msl_refuse_misspellings(msl_capture *capture);

#endif
