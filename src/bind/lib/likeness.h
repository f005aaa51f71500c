// What a record's nodes can be known by in another run of the game, and the inner loops of pairing
// the nodes of two records. lua/moonstow/program/match.lua makes the decisions.
#ifndef MSL_LIKENESS_H
#define MSL_LIKENESS_H

#include "bind/vm/compat.h"

extern const luaL_Reg msl_likeness_methods[];

#endif
