// Tells apart the objects that are a table's keys, by nothing but the data: a node's *colour* is a
// hash of the places that hold it and of what it holds.
#ifndef MS_COLOURS_H
#define MS_COLOURS_H

#include "core/format/links.h"

// Zero it before use. Each array is by node, and is made when it is first needed.
typedef struct {
  ms_buffer glances;
  ms_buffer colours;
  ms_buffer next_colours;
  ms_buffer depths; // at which a node is first reached other than through a key; 0 if it never is
  ms_buffer first_links;
  ms_buffer links;
  ms_buffer scratch;
} ms_colours;

// A hash of the node's own row, which is quick and tells most keys apart.
uint64_t ms_glance_at(ms_colours *all, ms_printer *printer, const ms_snapshot *snapshot,
                      uint32_t node);

// The first call goes over the whole snapshot.
uint64_t ms_colour_of(ms_colours *all, ms_printer *printer, const ms_snapshot *snapshot,
                      uint32_t node);

void ms_colours_free(ms_colours *all);

#endif
