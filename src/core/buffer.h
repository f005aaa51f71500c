// A growable run of bytes. A zeroed buffer is empty and valid.
#ifndef MS_BUFFER_H
#define MS_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  char *data;
  size_t size;
  size_t capacity;
} ms_buffer;

// Those that return bool give false when memory runs out, and leave the buffer as it was.
bool ms_buffer_grow(ms_buffer *buffer, size_t extra);
bool ms_buffer_append(ms_buffer *buffer, const void *bytes, size_t size);
void ms_buffer_free(ms_buffer *buffer);

// Makes room for `extra` bytes after `size`.
static inline bool ms_buffer_reserve(ms_buffer *buffer, size_t extra) {
  return buffer->capacity - buffer->size >= extra || ms_buffer_grow(buffer, extra);
}

#endif
