// Tells quickly that an address is new. Objects made together lie together, so a bitmap for each
// region of memory stays in the cache where a hash table of their addresses would not.
#ifndef MS_ADDRESS_SET_H
#define MS_ADDRESS_SET_H

#include <stdint.h>

#include "core/buffer.h"

enum { MS_REGION_BITS = 16, MS_GRAIN_BITS = 5 };

typedef struct {
  uintptr_t number;
  uint64_t grains[(1 << (MS_REGION_BITS - MS_GRAIN_BITS)) / 64];
} ms_region;

// Zero it before use.
typedef struct {
  ms_buffer regions;
  uint32_t *buckets; // positions in `regions`, counted from 1
  size_t bucket_count;
  ms_region *last;
} ms_address_set;

// Finds or adds a region, and makes it `last`. False if memory runs out.
bool ms_address_set_enter(ms_address_set *set, uintptr_t number);
void ms_address_set_free(ms_address_set *set);

// Adds an address, or gives false if memory runs out. `*known` is set if it was there already, and
// may be set for one within a few bytes of such an address.
static inline bool ms_address_set_add(ms_address_set *set, const void *address, bool *known) {
  uintptr_t number = (uintptr_t)address >> MS_REGION_BITS;
  if (!(set->last && set->last->number == number) && !ms_address_set_enter(set, number))
    return false;
  size_t grain = ((uintptr_t)address - (number << MS_REGION_BITS)) >> MS_GRAIN_BITS;
  uint64_t *word = &set->last->grains[grain / 64];
  *known = *word >> grain % 64 & 1;
  *word |= UINT64_C(1) << grain % 64;
  return true;
}

#endif
