// JSON text without the white space between its tokens, and the checksum of that.
#ifndef MS_CHECKSUM_H
#define MS_CHECKSUM_H

#include <stdint.h>

#include "core/span.h"

#define MS_CHECKSUM_PREFIX "crc32:"
enum { MS_CHECKSUM_SIZE = sizeof MS_CHECKSUM_PREFIX - 1 + 8 };

// Appends the text less its white space. Space inside a string stays, and so does space that cuts
// a number or a word, since `1 0` is not `10`. False if memory runs out.
bool ms_squeeze(ms_buffer *out, ms_span json);

// Takes the next run of bytes that ms_squeeze keeps off the front of `rest`, and the space after
// it.
ms_span ms_take_run(ms_span *rest);

// Each covers all of `json` but `hole`, the part of it that holds the checksum. The first takes the
// text as it is, and the second as ms_squeeze would leave it.
uint32_t ms_checksum_compact(ms_span json, ms_span hole);
uint32_t ms_checksum_spaced(ms_span json, ms_span hole);

// Writes MS_CHECKSUM_SIZE bytes, with no terminator.
void ms_checksum_format(char *out, uint32_t checksum);

#endif
