// Raw deflate streams, as RFC 1951 has them.
#ifndef MS_DEFLATE_H
#define MS_DEFLATE_H

#include "core/error.h"
#include "core/span.h"

// Both append to `out`. A stream that does not give exactly `size` bytes is MS_CORRUPT.
bool ms_deflate(ms_buffer *out, ms_span bytes, ms_error *error);
bool ms_inflate(ms_buffer *out, ms_span stream, size_t size, ms_error *error);

#endif
