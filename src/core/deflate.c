#include "core/deflate.h"

#include <libdeflate.h>

enum {
  LEVEL = 3,
  BEST_RATIO = 1032, // no deflate stream does better
};

bool ms_deflate(ms_buffer *out, ms_span bytes, ms_error *error) {
  struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(LEVEL);
  if (!compressor) return ms_fail_memory(error);
  size_t room = libdeflate_deflate_compress_bound(compressor, bytes.size);
  bool ok = ms_buffer_reserve(out, room);
  if (ok) {
    out->size +=
        libdeflate_deflate_compress(compressor, bytes.at, bytes.size, out->data + out->size, room);
  }
  libdeflate_free_compressor(compressor);
  return ok || ms_fail_memory(error);
}

static bool fail_damaged(ms_error *error, size_t size) {
  return ms_fail(error, MS_CORRUPT, 0, "the data does not inflate to its stated size, %zu", size);
}

bool ms_inflate(ms_buffer *out, ms_span stream, size_t size, ms_error *error) {
  if (size == 0 || stream.size == 0 || size / BEST_RATIO > stream.size) {
    return fail_damaged(error, size);
  }
  if (!ms_buffer_reserve(out, size)) return ms_fail_memory(error);
  struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
  if (!decompressor) return ms_fail_memory(error);
  size_t taken = 0;
  enum libdeflate_result result = libdeflate_deflate_decompress_ex(
      decompressor, stream.at, stream.size, out->data + out->size, size, &taken, NULL);
  libdeflate_free_decompressor(decompressor);
  if (result != LIBDEFLATE_SUCCESS || taken != stream.size) return fail_damaged(error, size);
  out->size += size;
  return true;
}
