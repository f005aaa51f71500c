#include "core/json_string.h"

#include "core/scan.h"
#include "core/utf8.h"

// Skips what stands for itself: valid UTF-8 but quotes, backslashes and control characters.
static const char *skip_literal(const char *at, const char *end) {
  for (;;) {
    const char *stop = ms_skip_plain(at, end);
    if ((unsigned char)*stop < 0x7f) return stop;
    at = *stop == 0x7f ? stop + 1 : ms_utf8_skip_wide(stop, end);
    if (at == stop) return stop;
  }
}

static int hex_value(char c) {
  if (ms_is_digit(c)) return c - '0';
  int letter = c | 0x20;
  return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

// Reads \uXXXX.
static const char *read_unit(const ms_json_input *input, const char *at, uint32_t *unit) {
  *unit = 0;
  for (int i = 2; i < 6; i++) {
    int digit = hex_value(at[i]);
    if (digit < 0) return ms_json_bad_character(input, at + i, "four hex digits after \\u");
    *unit = *unit << 4 | (uint32_t)digit;
  }
  return at + 6;
}

static const char *read_code_point(const ms_json_input *input, const char *at, uint32_t *value) {
  static const char expected[] = "a pair of surrogates";
  const char *next = read_unit(input, at, value);
  if (!next || !(ms_is_high_surrogate(*value) || ms_is_low_surrogate(*value))) return next;
  if (next + (*next == '\\') == input->end)
    return ms_json_bad_character(input, input->end, expected);
  uint32_t low = 0;
  if (next[0] == '\\' && next[1] == 'u' && !read_unit(input, next, &low)) return NULL;
  if (!ms_is_high_surrogate(*value) || !ms_is_low_surrogate(low)) {
    return ms_json_fault(input, at, expected, "a lone surrogate");
  }
  *value = ms_join_surrogates(*value, low);
  return next + 6;
}

static char short_escape(char letter) {
  switch (letter) {
  case '"':
  case '\\':
  case '/': return letter;
  case 'b': return '\b';
  case 'f': return '\f';
  case 'n': return '\n';
  case 'r': return '\r';
  case 't': return '\t';
  default: return 0;
  }
}

// `out` has room for a character.
static const char *read_escape(const ms_json_input *input, const char *at, ms_buffer *out) {
  if (at[1] == 'u') {
    uint32_t code_point = 0;
    at = read_code_point(input, at, &code_point);
    if (at) out->size = (size_t)(ms_utf8_encode(out->data + out->size, code_point) - out->data);
    return at;
  }
  char byte = short_escape(at[1]);
  if (!byte) return ms_json_bad_character(input, at + 1, "one of \"\\/bfnrtu after a backslash");
  out->data[out->size++] = byte;
  return at + 2;
}

// Copies the string from `run`, with its first escape at `at`. Returns the first byte that is
// neither text nor an escape.
static const char *unescape(const ms_json_input *input, const char *run, const char *at,
                            ms_buffer *out) {
  for (;; at = skip_literal(run, input->end)) {
    size_t size = (size_t)(at - run);
    if (!ms_buffer_reserve(out, size + MS_UTF8_MAX)) {
      ms_fail_memory(input->error);
      return NULL;
    }
    memcpy(out->data + out->size, run, size);
    out->size += size;
    if (*at != '\\') return at;
    run = read_escape(input, at, out);
    if (!run) return NULL;
  }
}

const char *ms_json_finish_string(const ms_json_input *input, const char *at, ms_json_node *node,
                                  ms_buffer *unescaped) {
  const char *first = input->text + node->start;
  at = skip_literal(at, input->end);
  node->size = (uint32_t)(at - first);
  if (*at == '\\') {
    node->flags = MS_JSON_ESCAPED;
    node->start = (uint32_t)unescaped->size;
    at = unescape(input, first, at, unescaped);
    if (!at) return NULL;
    node->size = (uint32_t)unescaped->size - node->start;
  }
  return *at == '"' ? at + 1 : ms_json_bad_character(input, at, "text or a closing quote");
}
