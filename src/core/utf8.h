// UTF-8 as RFC 3629 has it: no overlong forms, no surrogates, nothing past U+10FFFF.
#ifndef MS_UTF8_H
#define MS_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/word.h"

enum { MS_UTF8_MAX = 4 }; // bytes in a character

bool ms_utf8_is_valid(const char *bytes, size_t size);

// The first byte that is not part of a valid character, or `end`.
const char *ms_utf8_skip_valid(const char *at, const char *end);

// True if the bytes up to `end` are the start of a character that goes on past it.
bool ms_utf8_is_cut(const char *at, const char *end);

// Takes a valid character.
uint32_t ms_utf8_decode(const char *at);

// Returns the end of what it wrote.
char *ms_utf8_encode(char *out, uint32_t code_point);

static inline bool ms_utf8_is_tail(char byte) {
  return (byte & 0xc0) == 0x80;
}

// The size of the valid character of two bytes or more at `at`, or 0 if there is none.
static inline size_t ms_utf8_wide_size(const char *at, const char *end) {
  if (end - at < 2 || !ms_utf8_is_tail(at[1])) return 0;
  unsigned head = (unsigned)(unsigned char)at[0] << 8 | (unsigned char)at[1];
  if (head < 0xe000) return head >= 0xc280 ? 2 : 0;
  if (end - at < 3 || !ms_utf8_is_tail(at[2])) return 0;
  if (head < 0xf000) return head >= 0xe0a0 && (head & 0xffe0) != 0xeda0 ? 3 : 0;
  return end - at >= 4 && ms_utf8_is_tail(at[3]) && head >= 0xf090 && head < 0xf490 ? 4 : 0;
}

// Most Chinese, Japanese and Korean text has the lead bytes E1 to EC, which admit any two tails.
static inline bool ms_utf8_starts_two_triples(uint64_t word) {
  return (word & 0xc0c0f0c0c0f0) == 0x8080e08080e0 && (word & 15) - 1 < 12 &&
         (word >> 24 & 15) - 1 < 12;
}

// Skips valid characters of two bytes or more.
static inline const char *ms_utf8_skip_wide(const char *at, const char *end) {
  for (;;) {
    while (end - at >= 8 && ms_utf8_starts_two_triples(ms_load_word(at))) at += 6;
    size_t size = ms_utf8_wide_size(at, end);
    if (!size) return at;
    at += size;
  }
}

// The size of the byte order mark that starts the text, or 0.
static inline size_t ms_utf8_bom_size(const char *text, size_t size) {
  return size >= 3 && text[0] == '\xef' && text[1] == '\xbb' && text[2] == '\xbf' ? 3 : 0;
}

static inline bool ms_is_high_surrogate(uint32_t unit) {
  return unit >= 0xd800 && unit < 0xdc00;
}

static inline bool ms_is_low_surrogate(uint32_t unit) {
  return unit >= 0xdc00 && unit < 0xe000;
}

static inline uint32_t ms_join_surrogates(uint32_t high, uint32_t low) {
  return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
}

#endif
