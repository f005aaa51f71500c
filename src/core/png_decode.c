// Reads PNG through libspng, which sees only the chunks that bear on pixels: the others may hold
// compressed text or profiles that inflate without bound.
#include <errno.h>
#include <libdeflate.h>
#include <spng.h>
#include <string.h>

#include "core/png.h"

enum { BEST_DEFLATE_RATIO = 1032 };

typedef struct {
  const uint8_t *file;
  size_t size;
  size_t at;
  size_t chunk_end;
} source;

static uint32_t get_word(const uint8_t *at) {
  return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static bool has_type(const uint8_t *chunk, const char *type) {
  return memcmp(chunk + MS_PNG_WORD, type, MS_PNG_WORD) == 0;
}

// A type that starts with a small letter is one that a reader may skip.
static bool bears_on_pixels(const uint8_t *chunk) {
  return !(chunk[MS_PNG_WORD] & 0x20) || has_type(chunk, "tRNS");
}

static bool fail_at(ms_error *error, size_t offset, const char *problem) {
  return ms_fail(error, MS_PARSE_ERROR, offset, "invalid PNG: %s at byte %zu", problem, offset + 1);
}

// Checks every chunk up to IEND, those after the last pixel too, and finds where that one ends.
static bool check_chunks(source *in, ms_error *error) {
  if (in->size < MS_PNG_SIGNATURE_SIZE ||
      memcmp(in->file, MS_PNG_SIGNATURE, MS_PNG_SIGNATURE_SIZE) != 0) {
    return ms_fail(error, MS_PARSE_ERROR, 0, "not a PNG: it does not start with the signature");
  }
  for (size_t at = MS_PNG_SIGNATURE_SIZE;;) {
    const uint8_t *chunk = in->file + at;
    size_t left = in->size - at;
    if (left < MS_PNG_CHUNK_FRAME || left - MS_PNG_CHUNK_FRAME < get_word(chunk)) {
      return fail_at(error, at, "the file is cut short in the chunk");
    }
    size_t size = get_word(chunk);
    if (libdeflate_crc32(0, chunk + MS_PNG_WORD, MS_PNG_WORD + size) !=
        get_word(chunk + MS_PNG_CHUNK_HEAD + size)) {
      return fail_at(error, at, "wrong checksum in the chunk");
    }
    at += MS_PNG_CHUNK_FRAME + size;
    if (has_type(chunk, "IEND")) {
      in->size = at;
      return true;
    }
  }
}

// Steps over the next chunk, or into it if libspng should see it.
static void enter_chunk(source *in) {
  const uint8_t *chunk = in->file + in->at;
  in->chunk_end += MS_PNG_CHUNK_FRAME + (size_t)get_word(chunk);
  if (!bears_on_pixels(chunk)) in->at = in->chunk_end;
}

static int read_source(spng_ctx *context, void *user, void *out, size_t size) {
  (void)context;
  source *in = user;
  for (size_t done = 0; done < size;) {
    if (in->at == in->size) return SPNG_IO_EOF;
    if (in->at == in->chunk_end) enter_chunk(in);
    size_t count = in->chunk_end - in->at < size - done ? in->chunk_end - in->at : size - done;
    memcpy((uint8_t *)out + done, in->file + in->at, count);
    in->at += count;
    done += count;
  }
  return 0;
}

static bool check_status(int status, ms_error *error) {
  if (status == SPNG_OK) return true;
  // libspng does not tell zlib's lack of memory from its other failures.
  bool zlib_starved = status == SPNG_EZLIB_INIT || (status == SPNG_EIDAT_STREAM && errno == ENOMEM);
  if (status == SPNG_EMEM || zlib_starved) return ms_fail_memory(error);
  if (status == SPNG_EOVERFLOW) return ms_fail(error, MS_LIMIT_EXCEEDED, 0, "the PNG is too large");
  return ms_fail(error, MS_PARSE_ERROR, 0, "invalid PNG: %s", spng_strerror(status));
}

// Sets the image's size, if it is within the limit and the file could hold that many samples.
static bool read_header(spng_ctx *context, const source *in, ms_image *image, size_t max_pixels,
                        ms_error *error) {
  struct spng_ihdr header;
  if (!check_status(spng_get_ihdr(context, &header), error)) return false;
  image->width = header.width;
  image->height = header.height;
  if (!ms_check_pixel_limit(image, max_pixels, error)) return false;
  if (ms_pixel_count(image) / 8 * header.bit_depth / BEST_DEFLATE_RATIO <= in->size) return true;
  return ms_fail(error, MS_PARSE_ERROR, 0, "invalid PNG: too little data for its width and height");
}

// These two rewrite RGBA pixels in place, which is safe as no format is larger.
static void pick_bytes(uint8_t *pixels, size_t count, ms_pixel_format format) {
  for (size_t i = 0; i < count; i++) {
    uint8_t rgba[MS_CHANNELS];
    memcpy(rgba, pixels + i * sizeof rgba, sizeof rgba);
    uint8_t *out = pixels + i * format.samples;
    for (size_t k = 0; k < format.samples; k++) out[k] = rgba[format.channels[k]];
  }
}

static void pick_byte_pairs(uint8_t *pixels, size_t count, ms_pixel_format format) {
  uint8_t *out = pixels;
  for (size_t i = 0; i < count; i++) {
    uint16_t rgba[MS_CHANNELS];
    memcpy(rgba, pixels + i * sizeof rgba, sizeof rgba);
    for (size_t k = 0; k < format.samples; k++) {
      *out++ = (uint8_t)rgba[format.channels[k]];
      *out++ = (uint8_t)(rgba[format.channels[k]] >> 8);
    }
  }
}

// True for the formats that libspng gives as they are.
static bool is_rgb_bytes(const ms_pixel_format *format) {
  return format->sample_size == 1 && format->samples >= 3 && format->channels[0] == MS_RED;
}

static int decoded_format(const ms_pixel_format *format) {
  if (format->sample_size == 2) return SPNG_FMT_RGBA16;
  return is_rgb_bytes(format) && format->samples == 3 ? SPNG_FMT_RGB8 : SPNG_FMT_RGBA8;
}

static bool read_pixels(spng_ctx *context, ms_buffer *out, const ms_image *image, ms_error *error) {
  const ms_pixel_format *format = image->format;
  int decoded = decoded_format(format);
  size_t size = 0;
  if (!check_status(spng_decoded_image_size(context, decoded, &size), error)) return false;
  if (!ms_buffer_reserve(out, size)) return ms_fail_memory(error);
  uint8_t *pixels = (uint8_t *)out->data + out->size;
  errno = 0;
  if (!check_status(spng_decode_image(context, pixels, size, decoded, SPNG_DECODE_TRNS), error) ||
      !check_status(spng_decode_chunks(context), error)) {
    return false;
  }
  size_t count = (size_t)ms_pixel_count(image);
  if (!is_rgb_bytes(format)) {
    (format->sample_size == 1 ? pick_bytes : pick_byte_pairs)(pixels, count, *format);
  }
  out->size += count * ms_pixel_size(format);
  return true;
}

bool ms_png_decode(ms_buffer *out, ms_image *image, const void *file, size_t size,
                   size_t max_pixels, ms_error *error) {
  source in = {file, size, 0, MS_PNG_SIGNATURE_SIZE};
  if (!check_chunks(&in, error)) return false;
  spng_ctx *context = spng_ctx_new(0);
  if (!context) return ms_fail_memory(error);
  bool ok = check_status(spng_set_png_stream(context, read_source, &in), error) &&
            read_header(context, &in, image, max_pixels, error) &&
            read_pixels(context, out, image, error);
  spng_ctx_free(context);
  return ok;
}
