// Writes PNG with the Up filter on every row: one subtraction, which compilers vectorise, and
// nearly as good as trying all five filters.
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "core/png.h"
#include "core/word.h"

enum { GREY = 0, COLOUR = 2, WITH_ALPHA = 4 }; // a colour type adds these up
enum { FILTER_UP = 2, HEADER_SIZE = 13, LARGEST_PIXEL = 8 };
enum { PHOTO_LEVEL = 1, FLAT_LEVEL = 5, PATTERN_LEVEL = 6 };

// Where each byte of our pixel goes in the file's.
typedef struct {
  uint8_t colour_type;
  size_t our_size;
  size_t file_size;
  uint8_t places[LARGEST_PIXEL];
  bool same;
} pixel_map;

// Red alone is stored as grey, and alpha alone as the alpha of black.
static pixel_map map_pixel(const ms_pixel_format *format) {
  bool colour = format->samples > 1;
  bool alpha = memchr(format->channels, MS_ALPHA, format->samples) != NULL;
  size_t samples = (colour ? 3U : 1U) + alpha;
  size_t width = format->sample_size;
  pixel_map map = {.colour_type = (colour ? COLOUR : GREY) | (alpha ? WITH_ALPHA : 0),
                   .our_size = ms_pixel_size(format),
                   .file_size = samples * width,
                   .same = true};
  for (size_t i = 0; i < map.our_size; i++) {
    size_t channel = format->channels[i / width];
    size_t sample = channel == MS_ALPHA ? samples - 1 : channel;
    map.places[i] = (uint8_t)(sample * width + width - 1 - i % width);
    map.same &= map.places[i] == i;
  }
  return map;
}

static void subtract(uint8_t *restrict out, const uint8_t *row, const uint8_t *above, size_t size) {
  for (size_t i = 0; i < size; i++) out[i] = (uint8_t)(row[i] - above[i]);
}

static void rearrange(uint8_t *restrict out, const uint8_t *row, size_t width, pixel_map map) {
  if (map.file_size > map.our_size) memset(out, 0, width * map.file_size);
  for (size_t i = 0; i < map.our_size; i++) {
    uint8_t *to = out + map.places[i];
    for (size_t x = 0; x < width; x++) to[x * map.file_size] = row[x * map.our_size + i];
  }
}

// `scratch` has room for one of our rows.
static void filter(uint8_t *out, const ms_image *image, const uint8_t *row, uint8_t *scratch) {
  pixel_map map = map_pixel(image->format);
  size_t size = image->width * map.our_size;
  for (uint32_t y = 0; y < image->height; y++, row += size) {
    *out++ = FILTER_UP;
    uint8_t *difference = map.same ? out : scratch;
    if (y == 0) {
      memcpy(difference, row, size);
    } else {
      subtract(difference, row, row - size, size);
    }
    if (!map.same) rearrange(out, difference, image->width, map);
    out += image->width * map.file_size;
  }
}

// In a photograph a long search for matches finds little and costs much. Drawn art repeats itself
// and repays the search, though less where it is mostly flat colour. Samples tell which this is.
static int choose_level(const uint8_t *pixels, size_t size, size_t pixel_size) {
  enum { SAMPLES = 1024, HASH_BITS = 11 };
  const uint64_t mixer = UINT64_C(0x9e3779b97f4a7c15);
  size_t places = size / pixel_size;
  if (places < SAMPLES) return PATTERN_LEVEL; // too small to take long
  uint32_t seen[1 << HASH_BITS] = {0};
  int flat = 0;
  int repeated = 0;
  for (uint64_t i = 0; i < SAMPLES; i++) {
    const uint8_t *at = pixels + ms_multiply(i * mixer, places - sizeof mixer).high * pixel_size;
    uint64_t hash = ms_load_word(at) * mixer;
    uint32_t *slot = &seen[hash >> (64 - HASH_BITS)];
    flat += ms_load_word(at) == ms_load_word(at + pixel_size);
    repeated += *slot == (uint32_t)(hash >> 24);
    *slot = (uint32_t)(hash >> 24);
  }
  if (flat > SAMPLES / 3) return FLAT_LEVEL;
  return repeated > SAMPLES / 3 ? PATTERN_LEVEL : PHOTO_LEVEL;
}

static void put_word(uint8_t *out, uint32_t value) {
  for (int i = 0; i < MS_PNG_WORD; i++) out[i] = (uint8_t)(value >> (24 - 8 * i));
}

// Puts the frame around data that is already in place, and returns the chunk's end.
static uint8_t *frame_chunk(uint8_t *chunk, const char *type, size_t size) {
  put_word(chunk, (uint32_t)size);
  memcpy(chunk + MS_PNG_WORD, type, MS_PNG_WORD);
  put_word(chunk + MS_PNG_CHUNK_HEAD + size,
           libdeflate_crc32(0, chunk + MS_PNG_WORD, MS_PNG_WORD + size));
  return chunk + MS_PNG_CHUNK_FRAME + size;
}

static uint8_t *put_header(uint8_t *out, const ms_image *image) {
  uint8_t header[HEADER_SIZE] = {
      [8] = (uint8_t)(image->format->sample_size * 8), [9] = map_pixel(image->format).colour_type};
  put_word(header, image->width);
  put_word(header + MS_PNG_WORD, image->height);
  memcpy(out, MS_PNG_SIGNATURE, MS_PNG_SIGNATURE_SIZE);
  memcpy(out + MS_PNG_SIGNATURE_SIZE + MS_PNG_CHUNK_HEAD, header, HEADER_SIZE);
  return frame_chunk(out + MS_PNG_SIGNATURE_SIZE, "IHDR", HEADER_SIZE);
}

static bool put_file(ms_buffer *out, const ms_image *image, const uint8_t *rows, size_t size,
                     struct libdeflate_compressor *compressor, ms_error *error) {
  enum { OVERHEAD = MS_PNG_SIGNATURE_SIZE + HEADER_SIZE + 3 * MS_PNG_CHUNK_FRAME };
  size_t room = libdeflate_zlib_compress_bound(compressor, size);
  if (room > INT32_MAX) room = INT32_MAX; // all that a chunk holds
  if (!ms_buffer_reserve(out, room + OVERHEAD)) return ms_fail_memory(error);
  uint8_t *chunk = put_header((uint8_t *)out->data + out->size, image);
  size_t packed = libdeflate_zlib_compress(compressor, rows, size, chunk + MS_PNG_CHUNK_HEAD, room);
  if (!packed) return ms_fail(error, MS_LIMIT_EXCEEDED, 0, "the PNG would be over 2 GiB");
  uint8_t *end = frame_chunk(frame_chunk(chunk, "IDAT", packed), "IEND", 0);
  out->size = (size_t)((char *)end - out->data);
  return true;
}

bool ms_png_encode(ms_buffer *out, const ms_image *image, const void *pixels, size_t size,
                   size_t max_pixels, ms_error *error) {
  if (!ms_check_pixel_limit(image, max_pixels, error)) return false;
  if (!ms_check_image_size(image, size, error)) return false;
  if (size > SIZE_MAX / 4) return ms_fail_memory(error);
  size_t rows_size = (image->width * map_pixel(image->format).file_size + 1) * image->height;
  uint8_t *rows = malloc(rows_size + size / image->height);
  if (!rows) return ms_fail_memory(error);
  filter(rows, image, pixels, rows + rows_size);

  struct libdeflate_compressor *compressor =
      libdeflate_alloc_compressor(choose_level(pixels, size, ms_pixel_size(image->format)));
  bool ok =
      compressor ? put_file(out, image, rows, rows_size, compressor, error) : ms_fail_memory(error);
  libdeflate_free_compressor(compressor);
  free(rows);
  return ok;
}
