// Tells which of Unicode's encodings a text is in, and turns UTF-16 into UTF-8.
#ifndef MS_ENCODING_H
#define MS_ENCODING_H

#include "core/buffer.h"
#include "core/error.h"

typedef enum {
  MS_UTF8,  // or nothing that can be told from the first bytes
  MS_UTF16, // with a byte order mark
  MS_UTF16_UNMARKED,
  MS_UTF32,
} ms_encoding;

// Takes a text that starts with a byte order mark or with ASCII, as JSON does.
ms_encoding ms_detect_encoding(const char *text, size_t size);

// Replaces the contents of `out` with an MS_UTF16 text, less its mark and with a terminator that
// `out->size` leaves out. A fault's offset is into `out`, which holds what came before it.
bool ms_transcode_utf16(ms_buffer *out, const char *text, size_t size, ms_error *error);

#endif
