#include "core/format/printer.h"

#include <math.h>

#include "core/base64.h"
#include "core/format/marker.h"
#include "core/json_writer.h"
#include "core/number.h"

enum { SMALL_TEXT = 1 << 20, NUMBER_ROOM = MS_NUMBER_ROOM + 1, NUMBERS_AT_A_TIME = 64 };

enum { SHORT_VECTOR = 4, USUAL_ROOM = (SHORT_VECTOR + 1) * (MS_KEY_PADDING + NUMBER_ROOM) };

void ms_stop_for_memory(ms_printer *printer) {
  ms_fail_memory(printer->error);
  longjmp(printer->failed, 1);
}

void ms_stop_for_size(ms_printer *printer) {
  ms_stop(printer, MS_LIMIT_EXCEEDED, "the text passes the limit of %zu bytes", printer->max_bytes);
}

void ms_grow_text(ms_printer *printer, size_t size) {
  // One byte of grace, for a comma that will be taken back.
  if (printer->out.size > printer->max_bytes + 1) ms_stop_for_size(printer);
  if (printer->foresee) printer->foresee(printer);
  // While the text is small, longer steps save more copying than they waste room.
  if (printer->out.size < SMALL_TEXT) size += 3 * printer->out.size;
  if (!ms_buffer_grow(&printer->out, size)) ms_stop_for_memory(printer);
}

void ms_print_integer(ms_printer *printer, int64_t value) {
  ms_advance_to(printer, ms_format_int64(ms_room(printer, MS_NUMBER_ROOM), value));
}

void ms_print_tag(ms_printer *printer, const ms_layout *layout) {
  ms_print_literal(printer, "\"$type\":");
  ms_print_padded(printer, layout->quoted_name);
  ms_print_char(printer, ',');
}

// With no branch, since a map's tiles have one, two or three digits at random.
MS_INLINE char *format_small(char *out, unsigned value) {
  unsigned hundreds = value * 41 >> 12;
  unsigned rest = value - hundreds * 100;
  unsigned tens = rest * 103 >> 10;
  uint64_t digits = (hundreds | tens << 8 | (rest - tens * 10) << 16) + 0x303030U;
  unsigned unused = (unsigned)(value < 10) + (value < 100);
  ms_store_word(out, digits >> 8 * unused);
  return out + 3 - unused;
}

// Moves `*cell` on and returns the end of the text, or returns NULL unless it is a finite number.
MS_INLINE char *format_number(char *out, const uint8_t **cell) {
  const uint8_t *at = *cell;
  if (*at <= MS_CELL_INT16) {
    unsigned wide = *at == MS_CELL_INT16;
    int value = (int)(((unsigned)MS_CELL_VALUE(int16_t, at) & (0 - wide)) | (*at & (wide - 1)));
    *cell = at + 1 + wide * sizeof(int16_t);
    return (unsigned)value < 1000 ? format_small(out, (unsigned)value)
                                  : ms_format_int64(out, value);
  }
  if (*at == MS_CELL_DOUBLE && isfinite(MS_CELL_VALUE(double, at))) {
    *cell = at + 1 + sizeof(double);
    return ms_format_double(out, MS_CELL_VALUE(double, at));
  }
  if (*at == MS_CELL_FLOAT && isfinite(MS_CELL_VALUE(float, at))) {
    *cell = at + 1 + sizeof(float);
    return ms_format_float(out, MS_CELL_VALUE(float, at));
  }
  if (*at != MS_CELL_INT64 && *at != MS_CELL_UINT64) return NULL;
  *cell = at + 1 + sizeof(int64_t);
  return *at == MS_CELL_INT64 ? ms_format_int64(out, MS_CELL_VALUE(int64_t, at))
                              : ms_format_uint64(out, MS_CELL_VALUE(uint64_t, at));
}

const uint8_t *ms_print_numbers(ms_printer *printer, const uint8_t *cell, uint32_t *count) {
  for (bool more = true; more && *count;) {
    uint32_t batch = *count < NUMBERS_AT_A_TIME ? *count : NUMBERS_AT_A_TIME;
    char *out = ms_room(printer, (size_t)batch * NUMBER_ROOM);
    uint32_t left = batch;
    for (char *end = NULL; left && (end = format_number(out, &cell)) != NULL; left--) {
      *end = ',';
      out = end + 1;
    }
    ms_advance_to(printer, out);
    *count -= batch - left;
    more = left == 0;
  }
  return cell;
}

static void print_non_finite(ms_printer *printer, const uint8_t *cell) {
  double value = *cell == MS_CELL_FLOAT ? MS_CELL_VALUE(float, cell) : MS_CELL_VALUE(double, cell);
  const char *name = "NaN";
  if (isinf(value)) name = value > 0 ? "Infinity" : "-Infinity";
  if (printer->json) {
    ms_stop(printer, MS_SERIALIZATION_FAILED, "JSON cannot hold %s; stow:encode can", name);
  }
  ms_print_literal(printer, "{\"$number\":\"");
  ms_print(printer, name, strlen(name));
  ms_print_literal(printer, "\"},");
}

MS_INLINE const uint8_t *print_number(ms_printer *printer, const uint8_t *cell) {
  char *end = format_number(ms_room(printer, NUMBER_ROOM), &cell);
  if (MS_UNLIKELY(!end)) {
    print_non_finite(printer, cell);
    return ms_skip_simple_cell(cell);
  }
  *end = ',';
  ms_advance_to(printer, end + 1);
  return cell;
}

// Checked first, since one string can be far larger than the limit.
static void check_size(ms_printer *printer, size_t size) {
  if (MS_UNLIKELY(printer->out.size + size > printer->max_bytes)) ms_stop_for_size(printer);
}

static void print_base64(ms_printer *printer, ms_span bytes, bool marked) {
  check_size(printer, bytes.size);
  if (marked) ms_print_literal(printer, "{\"$bytes\":");
  ms_print_char(printer, '"');
  if (!ms_base64_encode(&printer->out, bytes.at, bytes.size)) ms_stop_for_memory(printer);
  ms_print_char(printer, '"');
  if (marked) ms_print_char(printer, '}');
}

MS_INLINE void print_string(ms_printer *printer, ms_span text) {
  check_size(printer, text.size);
  ms_code code = ms_json_write_string(&printer->out, text.at, text.size);
  if (code == MS_OK) return;
  if (code == MS_LIMIT_EXCEEDED) ms_stop_for_memory(printer);
  if (printer->json) {
    ms_stop(printer, code, "JSON cannot hold a string that is not UTF-8; stow:encode can");
  }
  print_base64(printer, text, true);
}

// For a name that starts with `$`. In plain data, escapes and some markers are spelt out already.
static bool needs_escape(ms_printer *printer, ms_span name, bool data) {
  if (printer->json || !data) return !printer->json;
  ms_marker marker = ms_marker_named(name.at, name.size);
  if (marker == MS_MARKERS) return name.size < 2 || name.at[1] != '$';
  const ms_marker_rule *rule = &ms_marker_rules[marker];
  ms_note_marker(printer, rule);
  return !rule->in_data;
}

void ms_print_key(ms_printer *printer, ms_span name, bool data) {
  size_t start = printer->out.size;
  print_string(printer, name);
  if (name.size && name.at[0] == '$' && needs_escape(printer, name, data)) {
    ms_print_char(printer, '"');
    char *dollar = printer->out.data + start + 1;
    memmove(dollar + 1, dollar, printer->out.size - start - 2);
  }
  ms_print_char(printer, ':');
}

static const uint8_t *print_vector(ms_printer *printer, const uint8_t *cell, bool tagged) {
  const ms_layout *layout = ms_cell_layout(cell);
  cell += 1 + sizeof(void *);
  ms_open_bracket(printer, '{');
  if (tagged) ms_print_tag(printer, layout);
  for (const ms_span *key = layout->keys, *end = key + layout->count; key < end; key++) {
    ms_print_padded(printer, *key);
    cell = print_number(printer, cell);
  }
  ms_close_bracket(printer, '}');
  return cell;
}

// The key must be short. Returns the end of it.
MS_INLINE char *format_key(char *out, ms_span key) {
  memcpy(out, key.at, MS_KEY_PADDING);
  return out + key.size;
}

MS_INLINE char *format_vector(char *out, const uint8_t **cell) {
  const ms_layout *layout = ms_cell_layout(*cell);
  const uint8_t *at = *cell + 1 + sizeof(void *);
  if (layout->count - 1 >= SHORT_VECTOR) return NULL;
  *out = '{';
  for (const ms_span *key = layout->keys, *end = key + layout->count; key < end; key++) {
    if (MS_UNLIKELY(key->size > MS_KEY_PADDING)) return NULL;
    out = format_number(format_key(out + 1, *key), &at);
    if (MS_UNLIKELY(!out)) return NULL;
    *out = ',';
  }
  *out = '}';
  *cell = at;
  return out + 1;
}

// As format_number, for any value that is short and needs no escape.
MS_INLINE char *format_usual(char *out, const uint8_t **cell) {
  static const char words[2][8] = {"false", "true"};
  const uint8_t *at = *cell;
  if (*at <= MS_CELL_FLOAT) return format_number(out, cell);
  if (*at == MS_CELL_VECTOR) return format_vector(out, cell);
  if (*at == MS_CELL_SHORT_STRING) {
    out = ms_json_format_plain(out, (const char *)at + 2, at[1]);
    if (out) *cell = at + 2 + at[1];
    return out;
  }
  if (*at != MS_CELL_FALSE && *at != MS_CELL_TRUE) return NULL;
  *cell = at + 1;
  memcpy(out, words[*at == MS_CELL_TRUE], sizeof *words);
  return out + 5 - (*at == MS_CELL_TRUE);
}

MS_INLINE bool print_usual(ms_printer *printer, ms_span key, const uint8_t **cell) {
  if (**cell == MS_CELL_NODE || key.size > MS_KEY_PADDING) return false;
  char *end = format_usual(format_key(ms_room(printer, USUAL_ROOM), key), cell);
  if (!end) return false;
  *end = ',';
  ms_advance_to(printer, end + 1);
  return true;
}

const ms_span *ms_print_fields(ms_printer *printer, const ms_span *key, const ms_span *end,
                               const uint8_t **cell) {
  const uint8_t *at = *cell;
  while (key < end && print_usual(printer, *key, &at)) key++;
  *cell = at;
  return key;
}

bool ms_print_usual_member(ms_printer *printer, ms_span key, const uint8_t *cell) {
  return print_usual(printer, key, &cell);
}

const uint8_t *ms_print_scalar(ms_printer *printer, const uint8_t *cell, bool explicit) {
  if (*cell <= MS_CELL_FLOAT) return print_number(printer, cell);
  switch (*cell) {
  case MS_CELL_NULL: ms_print_literal(printer, "null,"); return cell + 1;
  case MS_CELL_FALSE: ms_print_literal(printer, "false,"); return cell + 1;
  case MS_CELL_TRUE: ms_print_literal(printer, "true,"); return cell + 1;
  case MS_CELL_WITHHELD: ms_print_literal(printer, "{\"$whole\":false},"); return cell + 1;
  case MS_CELL_VECTOR: return print_vector(printer, cell, explicit);
  case MS_CELL_SHORT_STRING:
  case MS_CELL_STRING: print_string(printer, ms_cell_string(cell)); break;
  case MS_CELL_BASE64: print_base64(printer, ms_cell_string(cell), explicit); break;
  default: return NULL;
  }
  ms_print_char(printer, ',');
  return ms_skip_simple_cell(cell);
}
