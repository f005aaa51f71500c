// The order of a table's members, which depends on nothing but the data.
#ifndef MS_KEYS_H
#define MS_KEYS_H

#include "core/format/colours.h"

// Both are offsets into the snapshot's cells.
typedef struct {
  uint64_t order;
  uint32_t key, value;
} ms_member;

// A table's members but for its first items. They are the last in `ms_keys.members`, in three runs.
typedef struct {
  uint32_t items; // whose keys go on from those of the first items
  uint32_t pairs; // whose keys are no JSON names: booleans, numbers, bytes, and objects
  uint32_t names;
  const uint8_t *end; // of their cells
} ms_member_runs;

// A key of a shape, which is sorted and spelt once for all the tables that have it.
typedef struct {
  uint32_t place;          // in sorted order, of the key that was met at this position
  uint32_t spelling, size; // in `ms_keys.spellings`, of the key that is sorted at this position
} ms_shape_key;

typedef struct {
  ms_buffer members; // of the tables that are being printed
  ms_buffer spare;
  ms_buffer first_keys; // for each shape, a uint32 that leads into `shape_keys`
  ms_buffer shape_keys;
  ms_buffer spellings;
  bool orders_objects; // else they stay as they were met, which needs no whole snapshot
  ms_colours colours;
} ms_keys;

// `cell` follows the table's items.
ms_member_runs ms_sort_members(ms_keys *keys, ms_printer *printer, const ms_snapshot *snapshot,
                               ms_table_head head, const uint8_t *cell);

enum { MS_SHAPE_IS_NEW = 0, MS_SHAPE_IS_ODD = 1, MS_FIRST_SHAPE_KEY = 2 };

// Returns the shape's entry of `first_keys`. It is odd if one of its keys is no JSON name.
uint32_t ms_spell_shape(ms_keys *keys, ms_printer *printer, const ms_snapshot *snapshot,
                        uint32_t number);

void ms_keys_free(ms_keys *keys);

#endif
