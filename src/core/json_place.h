// Turns an offset in JSON text into a path, a line and a column. Working this out from the text,
// and only on failure, spares reading and writing the cost of tracking where they are.
#ifndef MS_JSON_PLACE_H
#define MS_JSON_PLACE_H

#include "core/buffer.h"

// Set `text`, `from` and `markers`, and zero the rest.
typedef struct {
  const char *text;
  size_t from;         // where the root value starts; lines and columns count from `text` itself
  bool markers;        // see through the `$` markers of the save format
  size_t line, column; // from 1; columns count characters
  ms_buffer path;      // such as `$.items[3].owner`, with a terminator that `size` leaves out
  struct ms_json_scan *scan;
} ms_json_place;

// Describes the value that starts, or is about to be written, at `offset`. Reads only the bytes
// before it, which need not be valid JSON. A series of rising offsets costs one pass in all.
// False if memory runs out.
bool ms_json_place_seek(ms_json_place *place, size_t offset);
void ms_json_place_free(ms_json_place *place);

#endif
