// Skips runs of uninteresting bytes many at a time. Nothing here reads at or past `end`.
#ifndef MS_SCAN_H
#define MS_SCAN_H

#include <stdbool.h>

#include "core/word.h"

#if defined(__SSE2__) && MS_HAS_BUILTINS
#define MS_SSE2 1
#include <emmintrin.h>
#else
#define MS_SSE2 0
#endif

static inline bool ms_is_space(char c) {
  return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static inline bool ms_is_digit(char c) {
  return c >= '0' && c <= '9';
}

// An ASCII letter, a digit or '_', whatever the locale.
static inline bool ms_is_word(char c) {
  return ms_is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

// Words and numbers, well formed or not, are made of these.
static inline bool ms_is_bare(char c) {
  return ms_is_word(c) || c == '.' || c == '+' || c == '-';
}

// A plain byte stands for itself in a JSON string: printable ASCII but '"' and '\\'.
static inline bool ms_is_plain(char c) {
  return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

// Each term sets the top bit of a byte that is not plain; only such a byte carries or borrows.
static inline bool ms_is_plain_word(uint64_t word) {
  uint64_t control = word - MS_EVERY_BYTE(' ');
  uint64_t high = word | (word + MS_EVERY_BYTE(1));
  uint64_t quote = (word ^ MS_EVERY_BYTE('"')) - MS_EVERY_BYTE(1);
  uint64_t backslash = (word ^ MS_EVERY_BYTE('\\')) - MS_EVERY_BYTE(1);
  return ((control | high | quote | backslash) & MS_EVERY_BYTE(0x80)) == 0;
}

enum { MS_BLOCK = 16 };

#if MS_SSE2
// A bit for each byte of a block that is not plain.
static inline unsigned ms_stops_in_block(const char *at) {
  __m128i block = _mm_loadu_si128((const __m128i *)(const void *)at);
  // Adding 1 wraps 0x7f and above round to the signed values below the printable ones.
  __m128i other = _mm_cmplt_epi8(_mm_add_epi8(block, _mm_set1_epi8(1)), _mm_set1_epi8(' ' + 1));
  __m128i quote = _mm_cmpeq_epi8(block, _mm_set1_epi8('"'));
  __m128i backslash = _mm_cmpeq_epi8(block, _mm_set1_epi8('\\'));
  return (unsigned)_mm_movemask_epi8(_mm_or_si128(other, _mm_or_si128(quote, backslash)));
}
#endif

static inline bool ms_is_plain_block(const char *at) {
#if MS_SSE2
  return !ms_stops_in_block(at);
#else
  return ms_is_plain_word(ms_load_word(at)) && ms_is_plain_word(ms_load_word(at + 8));
#endif
}

static inline const char *ms_skip_plain(const char *at, const char *end) {
#if MS_SSE2
  for (; end - at >= MS_BLOCK; at += MS_BLOCK) {
    unsigned stops = ms_stops_in_block(at);
    if (stops) return at + ms_trailing_zeros(stops);
  }
#endif
  while (end - at >= 8 && ms_is_plain_word(ms_load_word(at))) at += 8;
  while (at < end && ms_is_plain(*at)) at++;
  return at;
}

// Skips the spaces of an indentation.
static inline const char *ms_skip_blanks(const char *at, const char *end) {
#if MS_SSE2
  for (; end - at >= 16; at += 16) {
    __m128i block = _mm_loadu_si128((const __m128i *)(const void *)at);
    int stops = _mm_movemask_epi8(_mm_cmpeq_epi8(block, _mm_set1_epi8(' '))) ^ 0xffff;
    if (stops) return at + ms_trailing_zeros((unsigned)stops);
  }
#endif
  while (end - at >= 8 && ms_load_word(at) == MS_EVERY_BYTE(' ')) at += 8;
  while (at < end && *at == ' ') at++;
  return at;
}

// The byte after the quote that closes the string whose contents start at `at`, or NULL.
static inline const char *ms_skip_string(const char *at, const char *end) {
  while ((at = ms_skip_plain(at, end)) < end) {
    if (*at == '"') return at + 1;
    at += *at == '\\' && end - at > 1 ? 2 : 1;
  }
  return NULL;
}

#endif
