#include "core/encoding.h"

#include "core/scan.h"
#include "core/utf8.h"

enum { UNIT = 2 }; // bytes in a code unit of UTF-16

static bool is_text(char c) {
  return (c >= ' ' && c <= '~') || ms_is_space(c);
}

static bool is_utf32(const char *text) {
  if (memcmp(text, "\xff\xfe\0\0", 4) == 0 || memcmp(text, "\0\0\xfe\xff", 4) == 0) return true;
  if (text[1] || text[2]) return false;
  return (is_text(text[0]) && !text[3]) || (!text[0] && is_text(text[3]));
}

ms_encoding ms_detect_encoding(const char *text, size_t size) {
  if (size < UNIT) return MS_UTF8;
  if (size >= 4 && is_utf32(text)) return MS_UTF32;
  if (memcmp(text, "\xff\xfe", UNIT) == 0 || memcmp(text, "\xfe\xff", UNIT) == 0) return MS_UTF16;
  bool widened = (!text[1] && is_text(text[0])) || (!text[0] && is_text(text[1]));
  return widened && size % UNIT == 0 ? MS_UTF16_UNMARKED : MS_UTF8;
}

static uint32_t unit_at(const char *at, bool big_endian) {
  return (uint32_t)(unsigned char)at[!big_endian] << 8 | (unsigned char)at[big_endian];
}

// Returns the bytes that the character takes, which may be more than there are, or 0 if invalid.
static size_t read_character(const char *at, size_t left, bool big_endian, uint32_t *code_point) {
  if (left < UNIT) return UNIT;
  *code_point = unit_at(at, big_endian);
  if (!ms_is_high_surrogate(*code_point)) return ms_is_low_surrogate(*code_point) ? 0 : UNIT;
  if (left < UNIT + UNIT) return UNIT + UNIT;
  uint32_t low = unit_at(at + UNIT, big_endian);
  if (!ms_is_low_surrogate(low)) return 0;
  *code_point = ms_join_surrogates(*code_point, low);
  return UNIT + UNIT;
}

bool ms_transcode_utf16(ms_buffer *out, const char *text, size_t size, ms_error *error) {
  bool big_endian = text[0] == '\xfe';
  out->size = 0;
  for (size_t at = UNIT, taken = 0;; at += taken) {
    if (!ms_buffer_reserve(out, MS_UTF8_MAX)) return ms_fail_memory(error);
    out->data[out->size] = '\0';
    if (at == size) return true;
    uint32_t code_point = 0;
    taken = read_character(text + at, size - at, big_endian, &code_point);
    if (taken == 0 || taken > size - at) {
      return ms_fail(error, MS_PARSE_ERROR, out->size, "expected a character of UTF-16, found %s",
                     taken ? "part of one: the text is truncated" : "a lone surrogate");
    }
    out->size = (size_t)(ms_utf8_encode(out->data + out->size, code_point) - out->data);
  }
}
