// RFC 4648 base64.
#ifndef MS_BASE64_H
#define MS_BASE64_H

#include "core/buffer.h"
#include "core/error.h"

// Both append to `out`. Decoding skips line breaks and accepts missing padding.
bool ms_base64_encode(ms_buffer *out, const void *bytes, size_t size);
bool ms_base64_decode(ms_buffer *out, const char *text, size_t size, ms_error *error);

// The same without vector instructions, which the two above use if the processor has them.
bool ms_base64_encode_portable(ms_buffer *out, const void *bytes, size_t size);
bool ms_base64_decode_portable(ms_buffer *out, const char *text, size_t size, ms_error *error);

#endif
