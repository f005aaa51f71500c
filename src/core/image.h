// Pixel formats, and the rules that every image obeys.
#ifndef MS_IMAGE_H
#define MS_IMAGE_H

#include <stdint.h>

#include "core/error.h"

enum { MS_RED, MS_GREEN, MS_BLUE, MS_ALPHA, MS_CHANNELS };
enum { MS_PIXEL_FORMATS = 9, MS_LARGEST_SIDE = INT32_MAX };

typedef struct {
  const char *name;
  size_t sample_size; // 1 byte, or 2 with the low one first
  size_t samples;
  uint8_t channels[MS_CHANNELS]; // what each sample of a pixel holds
} ms_pixel_format;

extern const ms_pixel_format ms_pixel_formats[MS_PIXEL_FORMATS];

// Describes rows of pixels with no padding, top row first. Each side is 1 to MS_LARGEST_SIDE.
typedef struct {
  const ms_pixel_format *format;
  uint32_t width;
  uint32_t height;
} ms_image;

static inline size_t ms_pixel_size(const ms_pixel_format *format) {
  return format->sample_size * format->samples;
}

static inline uint64_t ms_pixel_count(const ms_image *image) {
  return (uint64_t)image->width * image->height;
}

// NULL, with an error that lists the formats, if none has that name.
const ms_pixel_format *ms_find_pixel_format(const char *name, size_t size, ms_error *error);

// Whether `size` is exactly the bytes that the image's pixels take.
bool ms_check_image_size(const ms_image *image, size_t size, ms_error *error);
bool ms_check_pixel_limit(const ms_image *image, size_t max_pixels, ms_error *error);

#endif
