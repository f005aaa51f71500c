// XChaCha20-Poly1305 under a hash of a key: BLAKE2b, or with a salt Argon2id, which is slow on
// purpose. Without MOONSTOW_CRYPTO, both calls fail.
#ifndef MS_CIPHER_H
#define MS_CIPHER_H

#include "core/error.h"
#include "core/span.h"

enum { MS_SECRET_SIZE = 32, MS_CACHED_KEYS = 16 };

// The latest results of the slow hash. Zero it before use, and use it on one thread at a time.
typedef struct {
  struct {
    unsigned char input[MS_SECRET_SIZE]; // a quick hash of the key and the salt
    unsigned char secret[MS_SECRET_SIZE];
  } entries[MS_CACHED_KEYS];
  size_t added;
} ms_key_cache;

typedef struct {
  ms_span text; // absent if there is no key
  ms_key_cache *cache;
} ms_key;

// Both work in place. Encrypted bytes end with their tag and their nonce.
// `salt` may be absent. `context` is authenticated but not stored.
bool ms_encrypt(ms_buffer *bytes, ms_key key, ms_span salt, ms_span context, ms_error *error);
bool ms_decrypt(ms_buffer *bytes, ms_key key, ms_span salt, ms_span context, ms_error *error);

#endif
