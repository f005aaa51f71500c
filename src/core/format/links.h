// A snapshot as a graph, for the questions that one row cannot answer.
#ifndef MS_LINKS_H
#define MS_LINKS_H

#include "core/format/printer.h"

// A member of a row whose key or value is a node. The other is 0 if it is none.
typedef struct {
  uint64_t label; // a hash of the rest of the member: its name or position, and a scalar value
  uint32_t key, value;
} ms_link;

// What a row holds beside its links. It does not depend on the order of the capture.
typedef struct {
  uint64_t hash;
  uint64_t least_size; // of its text
} ms_row_summary;

// Appends the node's links. The snapshot must be whole.
ms_row_summary ms_read_links(ms_printer *printer, const ms_snapshot *snapshot, uint32_t number,
                             ms_buffer *links);

static inline uint64_t ms_mix(uint64_t hash, uint64_t word) {
  ms_wide product = ms_multiply((hash + 1) * MS_GOLDEN_RATIO ^ word, MS_GOLDEN_RATIO);
  return product.high ^ product.low;
}

// The same for all cells that are nodes.
uint64_t ms_hash_cell(const uint8_t *cell);

#endif
