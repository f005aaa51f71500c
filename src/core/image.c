#include "core/image.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const ms_pixel_format ms_pixel_formats[MS_PIXEL_FORMATS] = {
    {"Alpha8", 1, 1, {MS_ALPHA}},
    {"R8", 1, 1, {MS_RED}},
    {"RGB24", 1, 3, {MS_RED, MS_GREEN, MS_BLUE}},
    {"RGBA32", 1, 4, {MS_RED, MS_GREEN, MS_BLUE, MS_ALPHA}},
    {"ARGB32", 1, 4, {MS_ALPHA, MS_RED, MS_GREEN, MS_BLUE}},
    {"BGRA32", 1, 4, {MS_BLUE, MS_GREEN, MS_RED, MS_ALPHA}},
    {"R16", 2, 1, {MS_RED}},
    {"RGB48", 2, 3, {MS_RED, MS_GREEN, MS_BLUE}},
    {"RGBA64", 2, 4, {MS_RED, MS_GREEN, MS_BLUE, MS_ALPHA}},
};

const ms_pixel_format *ms_find_pixel_format(const char *name, size_t size, ms_error *error) {
  for (int i = 0; i < MS_PIXEL_FORMATS; i++) {
    const char *known = ms_pixel_formats[i].name;
    if (strlen(known) == size && memcmp(known, name, size) == 0) return &ms_pixel_formats[i];
  }
  ms_fail(error, MS_INVALID_ARGUMENT, 0, "unsupported pixel format '%.64s': expected", name);
  for (int i = 0; i < MS_PIXEL_FORMATS; i++) {
    size_t used = strlen(error->message);
    const char *joint = i == 0 ? " " : i == MS_PIXEL_FORMATS - 1 ? " or " : ", ";
    (void)snprintf(error->message + used, MS_MESSAGE_SIZE - used, "%s%s", joint,
                   ms_pixel_formats[i].name);
  }
  return NULL;
}

bool ms_check_image_size(const ms_image *image, size_t size, ms_error *error) {
  size_t pixel_size = ms_pixel_size(image->format);
  if (size % pixel_size == 0 && size / pixel_size == ms_pixel_count(image)) return true;
  return ms_fail(error, MS_INVALID_ARGUMENT, 0,
                 "pixels: expected %.0f bytes for %" PRIu32 " x %" PRIu32 " in %s, found %zu",
                 (double)ms_pixel_count(image) * (double)pixel_size, image->width, image->height,
                 image->format->name, size);
}

bool ms_check_pixel_limit(const ms_image *image, size_t max_pixels, ms_error *error) {
  if (ms_pixel_count(image) <= max_pixels) return true;
  return ms_fail(error, MS_LIMIT_EXCEEDED, 0,
                 "an image of %" PRIu32 " x %" PRIu32 " is over the limit of %zu pixels",
                 image->width, image->height, max_pixels);
}
