// A name with a proof is long. One that the text has in several places stands once, in `$names`,
// and each place has only its path.
#ifndef MS_NAMES_H
#define MS_NAMES_H

#include "core/format/printer.h"

// Zero it before use.
typedef struct {
  uint32_t *numbers;   // by identity, counted from 1
  ms_buffer names;     // by number
  ms_buffer spellings; // of what stands in each one's places
} ms_names;

// For a node that has MS_NODE_ABRIDGED.
void ms_print_name(ms_names *names, ms_printer *printer, const ms_snapshot *snapshot,
                   const ms_node *node);

// Prints the member `$names`. No name may be printed afterwards.
void ms_print_names(ms_names *names, ms_printer *printer);

void ms_names_free(ms_names *names);

#endif
