// BLAKE2b with a result of 32 bytes (RFC 7693). It is here since builds without libsodium sign too.
#ifndef MS_DIGEST_H
#define MS_DIGEST_H

#include <stdint.h>

#include "core/span.h"

enum { MS_DIGEST_BLOCK = 128, MS_DIGEST_DIGITS = 64 };

// A digest in hex, with a terminator.
typedef struct {
  char text[MS_DIGEST_DIGITS + 1];
} ms_digest;

typedef struct {
  uint64_t chain[8];
  uint64_t total; // bytes that have been compressed
  size_t pending;
  char block[MS_DIGEST_BLOCK];
} ms_hasher;

// `key` is empty for a plain hash, and has at most 64 bytes.
void ms_hasher_start(ms_hasher *hasher, ms_span key);
void ms_hasher_add(ms_hasher *hasher, ms_span bytes);
ms_digest ms_hasher_finish(ms_hasher *hasher);

ms_digest ms_digest_of(ms_span key, ms_span bytes);

static inline ms_span ms_digest_span(const ms_digest *digest) {
  return (ms_span){digest->text, MS_DIGEST_DIGITS};
}

#endif
