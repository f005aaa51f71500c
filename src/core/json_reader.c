// Functions that take a position `at` return the next one, or NULL once the error is filled.
// The zero byte that ends the text matches no token, so it stops them without a bounds check.
#include "core/json_reader.h"

#include <math.h>

#include "core/encoding.h"
#include "core/json_fault.h"
#include "core/json_string.h"
#include "core/number.h"
#include "core/scan.h"
#include "core/utf8.h"

enum { NODES_IN_A_MEMBER = 2, MAX_GROWTH = 32 };

typedef struct {
  ms_json_input input;
  ms_json_tape *tape;
  size_t max_bytes;
  size_t max_depth;
} reader;

// Only inlined functions see this, so that it can live in registers.
// An open array or object keeps in its `span` how far back the one around it is.
typedef struct {
  ms_json_node *next;
  ms_json_node *limit;
  ms_json_node *open;
  size_t depth;
  char closer; // of `open`
} cursor;

static bool fits(const reader *r, size_t size) {
  if (size <= r->max_bytes) return true;
  return ms_fail(r->input.error, MS_LIMIT_EXCEEDED, (size_t)(r->input.start - r->input.text),
                 "the text is longer than the limit of %zu bytes", r->max_bytes);
}

static const char *too_deep(const reader *r, const char *at) {
  ms_fail(r->input.error, MS_LIMIT_EXCEEDED, (size_t)(at - r->input.text),
          "the text nests deeper than the limit of %zu levels", r->max_depth);
  return NULL;
}

// Stays put if no whole comment is there, and stops at a byte in one that is not UTF-8.
static const char *skip_comment(const char *at) {
  const char *stop = at;
  if (at[1] == '/') {
    stop += strcspn(at, "\r\n");
  } else if (at[1] == '*') {
    const char *close = strstr(at + 2, "*/");
    if (close) stop = close + 2;
  }
  return ms_utf8_skip_valid(at, stop);
}

static const char *skip_any_space(const ms_json_input *input, const char *at) {
  for (;;) {
    while (ms_is_space(*at)) at = ms_skip_blanks(at + 1, input->end);
    if (*at != '/' || !input->relaxed) return at;
    const char *next = skip_comment(at);
    if (next == at) return at;
    at = next;
  }
}

MS_INLINE bool starts_token(char c) {
  return (unsigned char)c > ' ' && c != '/';
}

MS_INLINE const char *skip_space(const reader *r, const char *at) {
  if (starts_token(*at)) return at;
  if (*at == ' ')
    at++;
  else if (*at == '\n')
    at = ms_skip_blanks(at + 1, r->input.end);
  return starts_token(*at) ? at : skip_any_space(&r->input, at);
}

// How many more nodes the rest of the text will take if it is like the part so far. Growing to that
// at once saves copying the tape.
static size_t expected_nodes(const reader *r, const char *at, size_t used) {
  double share = (double)(r->input.end - at) / (double)(at - r->input.start + 1) * 1.05;
  return (size_t)((double)used * (share < MAX_GROWTH ? share : MAX_GROWTH));
}

static bool grow_tape(const reader *r, const char *at, size_t used) {
  ms_buffer *nodes = &r->tape->nodes;
  nodes->size = used * sizeof(ms_json_node);
  if (!fits(r, (size_t)(at - r->input.start))) return false;
  size_t extra = expected_nodes(r, at, used) + NODES_IN_A_MEMBER;
  return ms_buffer_reserve(nodes, extra * sizeof(ms_json_node)) || ms_fail_memory(r->input.error);
}

MS_INLINE void place_cursor(const ms_json_tape *tape, cursor *c, size_t used, size_t open) {
  ms_json_node *root = ms_json_root(tape);
  c->next = root + used;
  c->open = root + open;
  c->limit = root + (tape->nodes.capacity / sizeof *root - NODES_IN_A_MEMBER);
}

MS_INLINE bool make_room(const reader *r, cursor *c, const char *at) {
  if (!MS_UNLIKELY(c->next > c->limit)) return true;
  size_t used = (size_t)(c->next - ms_json_root(r->tape));
  size_t open = (size_t)(c->open - ms_json_root(r->tape));
  if (!grow_tape(r, at, used)) return false;
  place_cursor(r->tape, c, used, open);
  return true;
}

MS_INLINE ms_json_node *add_node(const reader *r, cursor *c, const char *at, ms_json_kind kind) {
  ms_json_node *node = c->next++;
  *node = (ms_json_node){.offset = (uint32_t)(at - r->input.text), .kind = (uint8_t)kind};
  return node;
}

MS_INLINE const char *read_string(const reader *r, cursor *c, const char *at, bool is_key) {
  ms_json_node *node = add_node(r, c, at, MS_JSON_STRING);
  // The keys of vectors are one letter, and a predicted branch finds their end before a scan could.
  bool letter = is_key && at[1] && at[2] == '"' && ms_is_plain(at[1]);
  const char *stop = letter ? at + 2 : ms_skip_plain(at + 1, r->input.end);
  node->start = node->offset + 1;
  node->size = (uint32_t)(stop - at - 1);
  if (*stop == '"') return stop + 1;
  return ms_json_finish_string(&r->input, stop, node, &r->tape->unescaped);
}

// Notes what a load would otherwise search the whole tape, or the whole object, to learn.
MS_OUT_OF_LINE bool note_marker(const reader *r, ms_json_node *object, const ms_json_node *key) {
  ms_json_tape *tape = r->tape;
  bool follows_marker = key == object + 1 + 2 * (size_t)object->count && object->count &&
                        key[-2].size && *ms_json_string(tape, key - 2) == '$';
  bool is_listed = object->flags & MS_JSON_MARKED;
  object->flags |= MS_JSON_MARKED | (object->count && !follows_marker ? MS_JSON_MIXED : 0);
  if (is_listed) return true;
  uint32_t *position = ms_buffer_extend(&tape->marked, sizeof *position);
  if (position) *position = (uint32_t)(object - ms_json_root(tape));
  return position || ms_fail_memory(r->input.error);
}

MS_INLINE const char *read_key(const reader *r, cursor *c, const char *at) {
  if (MS_UNLIKELY(*at != '"')) return ms_json_unexpected(&r->input, at, "a key in double quotes");
  char first = at[1];
  at = read_string(r, c, at, true);
  if (MS_UNLIKELY(!at)) return NULL;
  if (MS_UNLIKELY(first == '\\')) first = *ms_json_string(r->tape, c->next - 1);
  if (MS_UNLIKELY(first == '$') && !note_marker(r, c->open, c->next - 1)) return NULL;
  if (MS_UNLIKELY(*at != ':')) {
    at = skip_any_space(&r->input, at);
    if (*at != ':') return ms_json_unexpected(&r->input, at, "':' after the key");
  }
  return skip_space(r, at + 1);
}

MS_INLINE bool starts_with(const reader *r, const char *at, const char *word) {
  return (size_t)(r->input.end - at) >= strlen(word) && memcmp(at, word, strlen(word)) == 0;
}

// NULL, with no error, unless the text is relaxed and has NaN or an infinity here.
static const char *read_not_finite(const reader *r, const char *at, ms_json_node *node) {
  if (!r->input.relaxed) return NULL;
  node->kind = MS_JSON_REAL;
  if (starts_with(r, at, "NaN")) {
    node->real = NAN;
    return at + strlen("NaN");
  }
  node->real = *at == '-' ? -INFINITY : INFINITY;
  at += *at == '-';
  return starts_with(r, at, "Infinity") ? at + strlen("Infinity") : NULL;
}

static const char *read_odd_value(const reader *r, const char *at, ms_json_node *node) {
  const char *next = read_not_finite(r, at, node);
  if (next) return next;
  if (*at == '-' || ms_is_digit(*at)) return ms_json_bad_number(&r->input, at);
  return ms_json_unexpected(&r->input, at, "a value");
}

MS_INLINE const char *read_number(const reader *r, cursor *c, const char *at) {
  ms_json_node *node = add_node(r, c, at, MS_JSON_INTEGER);
  ms_number number;
  const char *next = ms_parse_number(at, r->input.end, &number);
  if (MS_UNLIKELY(!next)) return read_odd_value(r, at, node);
  node->kind = (uint8_t)(MS_JSON_INTEGER + number.kind);
  node->integer = number.integer; // or the bits of the real
  if (MS_UNLIKELY(number.kind != MS_NUMBER_INTEGER && isinf(number.real))) {
    return ms_json_fault(&r->input, at, "a value", "a number too large for a double");
  }
  return next;
}

MS_INLINE const char *read_word(const reader *r, cursor *c, const char *at, const char *word,
                                ms_json_kind kind) {
  ms_json_node *node = add_node(r, c, at, kind);
  return starts_with(r, at, word) ? at + strlen(word) : read_odd_value(r, at, node);
}

MS_INLINE const char *read_scalar(const reader *r, cursor *c, const char *at) {
  if (*at == '"') return read_string(r, c, at, false);
  if (ms_is_digit(*at) || *at == '-') return read_number(r, c, at);
  if (*at == 't') return read_word(r, c, at, "true", MS_JSON_TRUE);
  if (*at == 'f') return read_word(r, c, at, "false", MS_JSON_FALSE);
  return read_word(r, c, at, "null", MS_JSON_NULL);
}

MS_INLINE const char *open_container(const reader *r, cursor *c, const char *at) {
  if (MS_UNLIKELY(c->depth == r->max_depth)) return too_deep(r, at);
  ms_json_node *node = add_node(r, c, at, *at == '[' ? MS_JSON_ARRAY : MS_JSON_OBJECT);
  node->span = (uint32_t)(node - c->open);
  c->open = node;
  c->closer = *at == '[' ? ']' : '}';
  c->depth++;
  return skip_space(r, at + 1);
}

MS_INLINE const char *close_container(cursor *c, const char *at) {
  ms_json_node *node = c->open;
  c->open = node - node->span;
  node->span = (uint32_t)(c->next - node);
  c->closer = c->open->kind == MS_JSON_ARRAY ? ']' : '}';
  c->depth--;
  return at + 1;
}

static const char *trailing_comma(const ms_json_input *input, const char *at, char closer) {
  *input->needs_relaxing = true;
  return ms_json_fault(input, at, closer == ']' ? "']'" : "'}'", "a trailing comma: JSON has none");
}

// Goes from the end of a value to the start of the next item or member, or to the root's end.
MS_INLINE const char *leave_value(const reader *r, cursor *c, const char *at) {
  for (; c->depth > 0; at = close_container(c, at)) {
    c->open->count++;
    if (*at != ',') at = skip_space(r, at);
    if (*at == ',') {
      const char *comma = at;
      at = skip_space(r, at + 1);
      if (!MS_UNLIKELY(*at == c->closer)) break;
      if (!r->input.relaxed) return trailing_comma(&r->input, comma, c->closer);
    } else if (MS_UNLIKELY(*at != c->closer)) {
      return ms_json_unexpected(&r->input, at, c->closer == ']' ? "',' or ']'" : "',' or '}'");
    }
  }
  return at;
}

// Reads a scalar or an empty container whole; only enters any other.
MS_INLINE const char *read_value(const reader *r, cursor *c, const char *at) {
  if (*at == '[' || *at == '{') {
    at = open_container(r, c, at);
    if (!at || *at != c->closer) return at;
    at = close_container(c, at);
  } else {
    at = read_scalar(r, c, at);
  }
  return at ? leave_value(r, c, at) : NULL;
}

// Reads the items of a list of small whole numbers, but for the last. It has no branch on their
// lengths, which in a map of tiles no processor could predict.
MS_INLINE const char *read_small_items(const reader *r, cursor *c, const char *at) {
  const ms_json_node *first = c->next;
  while (r->input.end - at >= 8 && c->next <= c->limit) {
    uint64_t word = ms_load_word(at) ^ MS_EVERY_BYTE('0');
    uint64_t others = ((word + MS_EVERY_BYTE(0x76)) | word) & MS_EVERY_BYTE(0x80);
    int bits = ms_trailing_zeros(others | UINT64_C(1) << 39) & ~7; // of four digits at most
    bool leading_zero = ((word & 0xFF) == 0) & (bits > 8);
    unsigned after = (unsigned)(word >> bits) & 0xFFFF;
    if ((bits == 0) | leading_zero | ((after & 0xFF) != (',' ^ '0')) | (after >> 8 > 9)) break;
    uint32_t digits = (uint32_t)(word << (32 - bits));
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF;
    add_node(r, c, at, MS_JSON_INTEGER)->integer = (digits * 100 + (digits >> 16)) & 0xFFFF;
    at += bits / 8 + 1;
  }
  c->open->count += (uint32_t)(c->next - first);
  return at;
}

static const char *read_root(const reader *r) {
  const char *at = skip_any_space(&r->input, r->input.start);
  if (!grow_tape(r, at, 0)) return NULL;
  cursor c = {0};
  place_cursor(r->tape, &c, 0, 0);
  do {
    if (!make_room(r, &c, at)) return NULL;
    if (c.closer == '}') at = read_key(r, &c, at);
    if (at) at = read_value(r, &c, at);
    if (c.closer == ']' && c.next[-1].kind == MS_JSON_INTEGER && at && c.depth > 0)
      at = read_small_items(r, &c, at);
  } while (at && c.depth > 0);
  r->tape->nodes.size = (size_t)((char *)c.next - r->tape->nodes.data);
  return at;
}

static bool point_at(reader *r, const char *text, size_t size, size_t from) {
  r->input.text = r->tape->text = text;
  r->tape->size = size;
  r->input.start = text + from;
  r->input.end = text + size;
  return size <= UINT32_MAX ||
         ms_fail(r->input.error, MS_LIMIT_EXCEEDED, 0, "the text is 4 GiB or longer");
}

static bool transcode(reader *r) {
  ms_buffer *utf8 = &r->tape->transcoded;
  if (!fits(r, r->tape->size / 2 - 1)) return false; // the least that it can come to
  bool whole = ms_transcode_utf16(utf8, r->tape->text, r->tape->size, r->input.error);
  return utf8->data && point_at(r, utf8->data, utf8->size, 0) && whole;
}

static bool settle_encoding(reader *r) {
  const char *found = NULL;
  switch (ms_detect_encoding(r->tape->text, r->tape->size)) {
  case MS_UTF8: r->input.start += ms_utf8_bom_size(r->tape->text, r->tape->size); return true;
  case MS_UTF16: return transcode(r);
  case MS_UTF16_UNMARKED: found = "UTF-16 without a byte order mark (BOM)"; break;
  case MS_UTF32: found = "UTF-32"; break;
  }
  return ms_json_fault(&r->input, r->input.start, "UTF-8", found) != NULL;
}

static bool read_whole_text(reader *r) {
  if (!settle_encoding(r) || !fits(r, (size_t)(r->input.end - r->input.start))) return false;
  const char *at = read_root(r);
  if (!at) return false;
  at = skip_any_space(&r->input, at);
  return at == r->input.end || ms_json_unexpected(&r->input, at, "the end of the text");
}

bool ms_json_parse(ms_json_tape *tape, const char *text, size_t size, size_t from,
                   const ms_json_options *options, ms_error *error) {
  reader r = {
      .input = {.relaxed = options->relaxed,
                .needs_relaxing = &tape->needs_relaxing,
                .error = error},
      .tape = tape,
      .max_bytes = options->max_bytes,
      .max_depth = options->max_depth,
  };
  tape->nodes.size = tape->marked.size = tape->unescaped.size = 0;
  if (!point_at(&r, text, size, from < size ? from : size)) return false;
  if (from == 0) return read_whole_text(&r);
  const char *end = read_root(&r);
  return end && fits(&r, (size_t)(end - r.input.start));
}

size_t ms_json_closer(const char *text, size_t at, size_t depth) {
  for (;; at++) {
    if (text[at] == '"') {
      for (at++; text[at] != '"'; at++) at += text[at] == '\\';
    } else if (text[at] == '{' || text[at] == '[') {
      depth++;
    } else if ((text[at] == '}' || text[at] == ']') && --depth == 0) {
      return at;
    }
  }
}

void ms_json_tape_free(ms_json_tape *tape) {
  ms_buffer_free(&tape->nodes);
  ms_buffer_free(&tape->marked);
  ms_buffer_free(&tape->unescaped);
  ms_buffer_free(&tape->transcoded);
  *tape = (ms_json_tape){0};
}
