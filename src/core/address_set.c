#include "core/address_set.h"

#include <stdlib.h>

enum { FIRST_BUCKETS = 64 };

static ms_region *region_at(const ms_address_set *set, size_t position) {
  return (ms_region *)(void *)set->regions.data + position - 1;
}

static uint32_t *bucket_for(const ms_address_set *set, uintptr_t number) {
  size_t mask = set->bucket_count - 1;
  size_t at = (size_t)(number * UINT64_C(0x9E3779B97F4A7C15) >> 32) & mask;
  while (set->buckets[at] && region_at(set, set->buckets[at])->number != number) {
    at = (at + 1) & mask;
  }
  return &set->buckets[at];
}

static bool rehash(ms_address_set *set, size_t count) {
  size_t bucket_count = set->bucket_count ? set->bucket_count * 4 : FIRST_BUCKETS;
  uint32_t *buckets = calloc(bucket_count, sizeof *buckets);
  if (!buckets) return false;
  free(set->buckets);
  set->buckets = buckets;
  set->bucket_count = bucket_count;
  for (uint32_t i = 1; i <= count; i++) *bucket_for(set, region_at(set, i)->number) = i;
  return true;
}

bool ms_address_set_enter(ms_address_set *set, uintptr_t number) {
  size_t count = set->regions.size / sizeof(ms_region);
  if (count * 2 >= set->bucket_count && !rehash(set, count)) return false;
  uint32_t *bucket = bucket_for(set, number);
  if (!*bucket) {
    const ms_region empty = {.number = number};
    if (!ms_buffer_append(&set->regions, &empty, sizeof empty)) return false;
    *bucket = (uint32_t)count + 1;
  }
  set->last = region_at(set, *bucket);
  return true;
}

void ms_address_set_free(ms_address_set *set) {
  ms_buffer_free(&set->regions);
  free(set->buckets);
}
