// Prints a snapshot as JSON: orders the keys, decides where a shared object is spelt out and which
// ids it needs, and moves deep tables to `$deep`. Equal data gives equal bytes, in whatever order
// it was captured. It needs no deep stack, and any thread may run it.
#ifndef MS_FORMAT_H
#define MS_FORMAT_H

#include "core/error.h"
#include "core/format/snapshot.h"

// Other tools read files that nest no deeper than this.
enum { MS_MAX_FILE_NESTING = 100 };

// A place in the text where something could not be stored.
typedef struct {
  uint32_t node; // or 0 for a cell
  size_t offset;
  size_t chunk;         // where the table of `$deep` that holds it starts, or 0
  const ms_node *owner; // the innermost object with a layout that it is, or lies in; or NULL
} ms_format_stop;

// Set the options, and zero the rest.
typedef struct {
  size_t max_bytes;
  size_t max_depth;
  bool pretty;
  bool passes_unconverted; // such a node is printed as null, and added to `passed`

  ms_buffer text;      // after a failure, as far as it got
  int number;          // of the first format that has all its markers
  bool signs;          // one of those calls for a signature
  ms_format_stop stop; // where it failed
  bool met_error;      // it failed on an error that the snapshot holds, and set no `ms_error`
  ms_buffer passed;    // of ms_format_stop
} ms_formatting;

bool ms_format(ms_formatting *formatting, const ms_snapshot *snapshot, ms_error *error);
void ms_formatting_free(ms_formatting *formatting);

#endif
