#include "core/cipher.h"

#if MOONSTOW_CRYPTO

#include <sodium.h>

#include "core/os/os.h"

enum {
  KEY_SIZE = MS_SECRET_SIZE,
  TAG_SIZE = crypto_aead_xchacha20poly1305_ietf_ABYTES,
  NONCE_SIZE = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES,
};

// Part of the file format, so not libsodium's constants, which it may raise.
enum { ARGON_PASSES = 2, ARGON_MEMORY = 64 << 20 };

static void hash(unsigned char *out, size_t size, ms_span text, const unsigned char *key) {
  (void)crypto_generichash(out, size, (const unsigned char *)text.at, text.size, key,
                           key ? KEY_SIZE : 0);
}

static bool derive_key(unsigned char *secret, ms_key key, ms_span salt, ms_error *error) {
  if (sodium_init() < 0) return ms_fail(error, MS_IO_ERROR, 0, "libsodium cannot start");
  hash(secret, KEY_SIZE, key.text, NULL);
  if (!salt.at) return true;
  ms_key_cache *cache = key.cache;
  unsigned char input[KEY_SIZE];
  hash(input, sizeof input, salt, secret);
  for (size_t i = 0; i < MS_CACHED_KEYS; i++) {
    if (memcmp(cache->entries[i].input, input, KEY_SIZE) != 0) continue;
    memcpy(secret, cache->entries[i].secret, KEY_SIZE);
    return true;
  }
  unsigned char sized_salt[crypto_pwhash_argon2id_SALTBYTES];
  hash(sized_salt, sizeof sized_salt, salt, NULL);
  if (crypto_pwhash_argon2id(secret, KEY_SIZE, key.text.at, key.text.size, sized_salt, ARGON_PASSES,
                             ARGON_MEMORY, crypto_pwhash_argon2id_ALG_ARGON2ID13) != 0)
    return ms_fail_memory(error);
  size_t oldest = cache->added++ % MS_CACHED_KEYS;
  memcpy(cache->entries[oldest].input, input, KEY_SIZE);
  memcpy(cache->entries[oldest].secret, secret, KEY_SIZE);
  return true;
}

bool ms_encrypt(ms_buffer *bytes, ms_key key, ms_span salt, ms_span context, ms_error *error) {
  if (!ms_buffer_reserve(bytes, TAG_SIZE + NONCE_SIZE)) return ms_fail_memory(error);
  unsigned char *text = (unsigned char *)bytes->data;
  unsigned char *tag = text + bytes->size;
  unsigned char *nonce = tag + TAG_SIZE;
  unsigned char secret[KEY_SIZE];
  if (!ms_os_random(nonce, NONCE_SIZE, error) || !derive_key(secret, key, salt, error))
    return false;
  (void)crypto_aead_xchacha20poly1305_ietf_encrypt_detached(text, tag, NULL, text, bytes->size,
                                                            (const unsigned char *)context.at,
                                                            context.size, NULL, nonce, secret);
  sodium_memzero(secret, sizeof secret);
  bytes->size += TAG_SIZE + NONCE_SIZE;
  return true;
}

bool ms_decrypt(ms_buffer *bytes, ms_key key, ms_span salt, ms_span context, ms_error *error) {
  if (bytes->size < TAG_SIZE + NONCE_SIZE) {
    return ms_fail(error, MS_CORRUPT, 0, "the data is too short to be encrypted");
  }
  unsigned char secret[KEY_SIZE];
  if (!derive_key(secret, key, salt, error)) return false;
  bytes->size -= TAG_SIZE + NONCE_SIZE;
  unsigned char *text = (unsigned char *)bytes->data;
  const unsigned char *tag = text + bytes->size;
  int status = crypto_aead_xchacha20poly1305_ietf_decrypt_detached(
      text, NULL, text, bytes->size, tag, (const unsigned char *)context.at, context.size,
      tag + TAG_SIZE, secret);
  sodium_memzero(secret, sizeof secret);
  return status == 0 || ms_fail(error, MS_DECRYPT_FAILED, 0,
                                "the key is wrong, or the save was edited and sealed again");
}

#else

#define ABSENT "this build has no encryption (MOONSTOW_CRYPTO is OFF)"

bool ms_encrypt(ms_buffer *bytes, ms_key key, ms_span salt, ms_span context, ms_error *error) {
  (void)bytes, (void)key, (void)salt, (void)context;
  return ms_fail(error, MS_INVALID_ARGUMENT, 0, ABSENT);
}

bool ms_decrypt(ms_buffer *bytes, ms_key key, ms_span salt, ms_span context, ms_error *error) {
  (void)bytes, (void)key, (void)salt, (void)context;
  return ms_fail(error, MS_DECRYPT_FAILED, 0, ABSENT);
}

#endif
