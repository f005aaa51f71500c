// Bytes that something else owns. A zeroed span stands for something absent.
#ifndef MS_SPAN_H
#define MS_SPAN_H

#include <string.h>

#include "core/buffer.h"

typedef struct {
  const char *at;
  size_t size;
} ms_span;

static inline ms_span ms_span_between(const char *at, const char *end) {
  return (ms_span){at, (size_t)(end - at)};
}

static inline ms_span ms_span_of(const ms_buffer *buffer) {
  return (ms_span){buffer->data, buffer->size};
}

// A buffer for a function that may replace it, and does not write into it.
static inline ms_buffer ms_borrow(ms_span span) {
  return (ms_buffer){(char *)span.at, span.size, span.size, true};
}

static inline bool ms_span_is(ms_span span, const char *text) {
  return span.at && span.size == strlen(text) && memcmp(span.at, text, span.size) == 0;
}

#endif
