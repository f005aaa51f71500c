// Asks the processor for memory that a walk is about to need. A large scene is far larger than the
// cache, and waiting for each table in turn would take longer than converting it.
//
// These are only hints: nothing is read through the addresses, and no Lua code runs.
#ifndef MSL_LOOKAHEAD_H
#define MSL_LOOKAHEAD_H

#include "bind/job.h"
#include "core/word.h"

enum { MSL_CACHE_LINE = 64, MSL_SMALL_REACH = 3 * MSL_CACHE_LINE };

// Takes an integer, since a hint may lie outside its object, as no pointer may.
static inline void msl_prefetch_at(uintptr_t address, size_t bytes) {
  for (size_t at = 0; MS_HAS_BUILTINS && at < bytes; at += MSL_CACHE_LINE) {
#if MS_HAS_BUILTINS
    __builtin_prefetch((const void *)(address + at)); // NOLINT(performance-no-int-to-ptr)
#endif
  }
}

static inline void msl_prefetch(const void *address, size_t bytes) {
  msl_prefetch_at((uintptr_t)address, bytes);
}

// For the string or small table at `index`.
static inline void msl_prefetch_value(lua_State *L, int index) {
  msl_prefetch(lua_topointer(L, index), MSL_SMALL_REACH);
}

// For the objects that follow the one at `at` in a scene's order.
void msl_look_ahead(lua_State *L, int order, int64_t at);

#endif
