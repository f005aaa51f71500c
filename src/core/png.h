// PNG files, to and from pixels.
#ifndef MS_PNG_H
#define MS_PNG_H

#include "core/buffer.h"
#include "core/image.h"

// A file is this signature and then chunks. A chunk is the size of its data, a type, the data,
// and a checksum of the last two; all but the data take a word of 4 bytes, high byte first.
#define MS_PNG_SIGNATURE "\x89PNG\r\n\x1a\n"
enum { MS_PNG_SIGNATURE_SIZE = 8, MS_PNG_WORD = 4, MS_PNG_CHUNK_HEAD = 8, MS_PNG_CHUNK_FRAME = 12 };

// Appends a file to `out`.
bool ms_png_encode(ms_buffer *out, const ms_image *image, const void *pixels, size_t size,
                   size_t max_pixels, ms_error *error);

// Appends pixels in the format that `image` gives, and sets its width and height.
bool ms_png_decode(ms_buffer *out, ms_image *image, const void *file, size_t size,
                   size_t max_pixels, ms_error *error);

#endif
