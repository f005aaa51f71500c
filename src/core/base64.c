#include "core/base64.h"

#include "core/base64_avx2.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

// A character's value, or -1, whose sign survives being shifted and merged with others.
#define VALUE(c)                                                                                   \
  ((c) >= 'A' && (c) <= 'Z'   ? (c) - 'A'                                                          \
   : (c) >= 'a' && (c) <= 'z' ? (c) - 'a' + 26                                                     \
   : (c) >= '0' && (c) <= '9' ? (c) - '0' + 52                                                     \
   : (c) == '+'               ? 62                                                                 \
   : (c) == '/'               ? 63                                                                 \
                              : -1)
#define FOUR(c) VALUE(c), VALUE((c) + 1), VALUE((c) + 2), VALUE((c) + 3)
#define SIXTEEN(c) FOUR(c), FOUR((c) + 4), FOUR((c) + 8), FOUR((c) + 12)
#define SIXTY_FOUR(c) SIXTEEN(c), SIXTEEN((c) + 16), SIXTEEN((c) + 32), SIXTEEN((c) + 48)

static const int32_t values[256] = {SIXTY_FOUR(0), SIXTY_FOUR(64), SIXTY_FOUR(128),
                                    SIXTY_FOUR(192)};

static inline void encode_group(char *out, const uint8_t *bytes) {
  uint32_t group = (uint32_t)(bytes[0] << 16 | bytes[1] << 8 | bytes[2]);
  out[0] = alphabet[group >> 18];
  out[1] = alphabet[group >> 12 & 63];
  out[2] = alphabet[group >> 6 & 63];
  out[3] = alphabet[group & 63];
}

// `count` is 1 or 2.
static void encode_padded(char *out, const uint8_t *bytes, size_t count) {
  encode_group(out, (const uint8_t[]){bytes[0], count == 2 ? bytes[1] : 0, 0});
  if (count == 1) out[2] = '=';
  out[3] = '=';
}

static bool encode(ms_buffer *out, const uint8_t *bytes, size_t size, bool vectors) {
  if (size == 0) return true;
  size_t groups = size / 3;
  size_t length = (groups + (size % 3 != 0)) * 4;
  if (size > SIZE_MAX / 2 || !ms_buffer_reserve(out, length)) return false;
  char *text = out->data + out->size;
  size_t done = vectors ? ms_base64_encode_avx2(text, bytes, groups) : 0;
  for (; done < groups; done++) encode_group(text + done * 4, bytes + done * 3);
  if (size % 3) encode_padded(text + groups * 4, bytes + groups * 3, size % 3);
  out->size += length;
  return true;
}

typedef struct {
  const uint8_t *text;
  size_t size;
  size_t at;
  uint8_t *out;
  ms_error *error;
} decoder;

static inline void put_group(uint8_t *out, uint32_t group) {
  out[0] = (uint8_t)(group >> 16);
  out[1] = (uint8_t)(group >> 8);
  out[2] = (uint8_t)group;
}

// Decodes up to the first group that is short or holds anything outside the alphabet.
static void decode_clean_groups(decoder *self, bool vectors) {
  const uint8_t *text = self->text + self->at;
  uint8_t *out = self->out;
  size_t groups = (self->size - self->at) / 4;
  size_t done = vectors ? ms_base64_decode_avx2(out, text, groups) : 0;
  for (; done < groups; done++) {
    const uint8_t *in = text + done * 4;
    uint32_t group = (uint32_t)values[in[0]] << 18 | (uint32_t)values[in[1]] << 12 |
                     (uint32_t)values[in[2]] << 6 | (uint32_t)values[in[3]];
    if (group >> 24) break;
    put_group(out + done * 3, group);
  }
  self->at += done * 4;
  self->out += done * 3;
}

// Skips line breaks; false if nothing follows them.
static bool has_more(decoder *self) {
  for (; self->at < self->size; self->at++) {
    if (self->text[self->at] != '\n' && self->text[self->at] != '\r') return true;
  }
  return false;
}

// Decodes one group that may be short or span lines, and returns how many characters it had.
static int decode_broken_group(decoder *self) {
  uint32_t group = 0;
  int count = 0;
  for (; count < 4 && has_more(self) && values[self->text[self->at]] >= 0; count++) {
    group |= (uint32_t)values[self->text[self->at++]] << (18 - 6 * count);
  }
  put_group(self->out, group);
  self->out += count * 6 / 8;
  return count;
}

static bool fail_unexpected(const decoder *self) {
  uint8_t found = self->text[self->at];
  if (found >= ' ' && found <= '~') {
    return ms_fail(self->error, MS_PARSE_ERROR, self->at,
                   "invalid base64: unexpected '%c' at byte %zu", found, self->at + 1);
  }
  return ms_fail(self->error, MS_PARSE_ERROR, self->at,
                 "invalid base64: unexpected 0x%02X at byte %zu", found, self->at + 1);
}

// Only padding may follow the last group, which had `count` characters.
static bool check_ending(decoder *self, int count) {
  for (int room = count >= 2 ? 4 - count : 0; has_more(self); room--, self->at++) {
    if (room == 0 || self->text[self->at] != '=') return fail_unexpected(self);
  }
  if (count != 1) return true;
  return ms_fail(self->error, MS_PARSE_ERROR, self->at,
                 "invalid base64: the text is cut short after byte %zu", self->at);
}

static bool decode(ms_buffer *out, const char *text, size_t size, ms_error *error, bool vectors) {
  if (size == 0) return true;
  if (!ms_buffer_reserve(out, size / 4 * 3 + MS_BASE64_SLACK)) return ms_fail_memory(error);
  decoder self = {(const uint8_t *)text, size, 0, (uint8_t *)out->data + out->size, error};
  int count = 4;
  while (count == 4) {
    decode_clean_groups(&self, vectors);
    count = decode_broken_group(&self);
  }
  if (!check_ending(&self, count)) return false;
  out->size = (size_t)((char *)self.out - out->data);
  return true;
}

bool ms_base64_encode(ms_buffer *out, const void *bytes, size_t size) {
  return encode(out, bytes, size, true);
}

bool ms_base64_decode(ms_buffer *out, const char *text, size_t size, ms_error *error) {
  return decode(out, text, size, error, true);
}

bool ms_base64_encode_portable(ms_buffer *out, const void *bytes, size_t size) {
  return encode(out, bytes, size, false);
}

bool ms_base64_decode_portable(ms_buffer *out, const char *text, size_t size, ms_error *error) {
  return decode(out, text, size, error, false);
}
