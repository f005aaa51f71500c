// XChaCha20-Poly1305 under the BLAKE2b hash of a key. Without MOONSTOW_CRYPTO, both calls fail.
#ifndef MS_CIPHER_H
#define MS_CIPHER_H

#include "core/error.h"
#include "core/span.h"

// Both work in place. Encrypted bytes end with their tag and their nonce.
// `context` is authenticated but not stored.
bool ms_encrypt(ms_buffer *bytes, ms_span key, ms_span context, ms_error *error);
bool ms_decrypt(ms_buffer *bytes, ms_span key, ms_span context, ms_error *error);

#endif
