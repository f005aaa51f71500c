// What is printed at each of its places can make a text that is far larger than its snapshot.
#ifndef MS_GROWTH_H
#define MS_GROWTH_H

#include "core/format/links.h"

// Zero it before use.
typedef struct {
  ms_buffer sizes; // by node
  ms_buffer links, path;
} ms_growth;

// No more than the size of the text. It takes time in proportion to the snapshot.
uint64_t ms_least_text_size(ms_growth *growth, ms_printer *printer, const ms_snapshot *snapshot);

void ms_growth_free(ms_growth *growth);

#endif
