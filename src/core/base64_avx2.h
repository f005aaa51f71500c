// The bulk of base64 in AVX2, after Wojciech Muła and Daniel Lemire.
#ifndef MS_BASE64_AVX2_H
#define MS_BASE64_AVX2_H

#include <stddef.h>
#include <stdint.h>

// Decoding may scribble on this many bytes after those that it produces.
enum { MS_BASE64_SLACK = 8 };

// Each converts as many groups (3 bytes, 4 characters) as suits it and returns their number,
// which is 0 on a processor without AVX2. Decoding stops short of anything outside the alphabet.
size_t ms_base64_encode_avx2(char *out, const uint8_t *bytes, size_t groups);
size_t ms_base64_decode_avx2(uint8_t *out, const uint8_t *text, size_t groups);

#endif
