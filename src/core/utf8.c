#include "core/utf8.h"

#include "core/scan.h"

static const char *skip_ascii(const char *at, const char *end) {
  while (end - at >= 8 && (ms_load_word(at) & MS_EVERY_BYTE(0x80)) == 0) at += 8;
  while (at < end && (*at & 0x80) == 0) at++;
  return at;
}

const char *ms_utf8_skip_valid(const char *at, const char *end) {
  for (;;) {
    const char *wide = skip_ascii(at, end);
    at = ms_utf8_skip_wide(wide, end);
    if (at == wide) return at;
  }
}

bool ms_utf8_is_valid(const char *bytes, size_t size) {
  return size == 0 || ms_utf8_skip_valid(bytes, bytes + size) == bytes + size;
}

bool ms_utf8_is_cut(const char *at, const char *end) {
  size_t size = (size_t)(end - at);
  if (size >= MS_UTF8_MAX) return false;
  // Every lead byte admits either the lowest tail or the highest.
  char low[MS_UTF8_MAX] = {'\x80', '\x80', '\x80', '\x80'};
  char high[MS_UTF8_MAX] = {'\xbf', '\xbf', '\xbf', '\xbf'};
  memcpy(low, at, size);
  memcpy(high, at, size);
  return ms_utf8_wide_size(low, low + MS_UTF8_MAX) > size ||
         ms_utf8_wide_size(high, high + MS_UTF8_MAX) > size;
}

uint32_t ms_utf8_decode(const char *at) {
  uint32_t lead = (unsigned char)*at;
  if (lead < 0x80) return lead;
  int tails = 1 + (lead >= 0xe0) + (lead >= 0xf0);
  uint32_t code_point = lead & (0x3fU >> tails);
  for (int i = 1; i <= tails; i++) code_point = code_point << 6 | ((unsigned char)at[i] & 0x3fU);
  return code_point;
}

char *ms_utf8_encode(char *out, uint32_t code_point) {
  static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
  int tails = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
  *out++ = (char)(leads[tails] | code_point >> (6 * tails));
  while (tails-- > 0) *out++ = (char)(0x80 | (code_point >> (6 * tails) & 0x3f));
  return out;
}
