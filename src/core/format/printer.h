// The text that a format is making, and its scalars.
//
// Every item and member is followed by a comma, and closing a bracket takes the last one back.
// A failure jumps straight to ms_format, which owns all the memory.
#ifndef MS_PRINTER_H
#define MS_PRINTER_H

#include <setjmp.h>

#include "core/format/format.h"
#include "core/format/marker.h"

typedef struct ms_printer ms_printer;

struct ms_printer {
  ms_buffer out;
  size_t nesting; // of brackets
  size_t max_bytes;
  int number; // of the format
  bool signs;
  bool json;
  ms_error *error;
  void (*foresee)(ms_printer *); // is called, unless it is NULL, before the text grows
  jmp_buf failed;
};

#define ms_stop(printer, code, ...)                                                                \
  (ms_fail((printer)->error, code, (printer)->out.size, __VA_ARGS__), longjmp((printer)->failed, 1))

_Noreturn void ms_stop_for_memory(ms_printer *printer);
_Noreturn void ms_stop_for_size(ms_printer *printer);
void ms_grow_text(ms_printer *printer, size_t size);

// Appends `size` bytes to a buffer used as an array, and returns them.
static inline void *ms_add(ms_printer *printer, ms_buffer *array, size_t size) {
  if (MS_UNLIKELY(!ms_buffer_reserve(array, size))) ms_stop_for_memory(printer);
  array->size += size;
  return array->data + array->size - size;
}

MS_INLINE char *ms_room(ms_printer *printer, size_t size) {
  if (MS_UNLIKELY(printer->out.capacity - printer->out.size < size)) ms_grow_text(printer, size);
  return printer->out.data + printer->out.size;
}

// After writing into what ms_room gave.
MS_INLINE void ms_advance_to(ms_printer *printer, const char *end) {
  printer->out.size = (size_t)(end - printer->out.data);
}

MS_INLINE void ms_print(ms_printer *printer, const char *bytes, size_t size) {
  memcpy(ms_room(printer, size), bytes, size);
  printer->out.size += size;
}

#define ms_print_literal(printer, text) ms_print(printer, "" text, sizeof(text) - 1)

MS_INLINE void ms_print_char(ms_printer *printer, char c) {
  ms_print(printer, &c, 1);
}

// For a text that has MS_KEY_PADDING after it.
MS_INLINE void ms_print_padded(ms_printer *printer, ms_span text) {
  if (MS_UNLIKELY(text.size > MS_KEY_PADDING)) {
    ms_print(printer, text.at, text.size);
    return;
  }
  memcpy(ms_room(printer, MS_KEY_PADDING), text.at, MS_KEY_PADDING);
  printer->out.size += text.size;
}

MS_INLINE void ms_open_bracket(ms_printer *printer, char bracket) {
  printer->nesting++;
  ms_print_char(printer, bracket);
}

// Also prints the comma after it.
MS_INLINE void ms_close_bracket(ms_printer *printer, char bracket) {
  char *out = ms_room(printer, 2);
  printer->nesting--;
  out -= out[-1] == ',';
  out[0] = bracket;
  out[1] = ',';
  ms_advance_to(printer, out + 2);
}

static inline void ms_note_marker(ms_printer *printer, const ms_marker_rule *rule) {
  if (rule->format > printer->number) printer->number = rule->format;
  printer->signs |= rule->power != MS_POWER_NONE;
}

void ms_print_integer(ms_printer *printer, int64_t value);
void ms_print_tag(ms_printer *printer, const ms_layout *layout); // `"$type":"Name",`
void ms_print_key(ms_printer *printer, ms_span name, bool data); // `"name":`; it must be UTF-8

// Prints a value's cell and its comma, and returns the cell's end. Returns NULL, with nothing
// printed, for a node or an error. `explicit` is for the items of a node with that flag.
const uint8_t *ms_print_scalar(ms_printer *printer, const uint8_t *cell, bool explicit);

// Prints keys and values for as long as nothing is unusual, and returns the key that is.
const ms_span *ms_print_fields(ms_printer *printer, const ms_span *key, const ms_span *end,
                               const uint8_t **cell);
bool ms_print_usual_member(ms_printer *printer, ms_span key, const uint8_t *cell);

// Prints up to `*count` numbers in a row, which it counts down. Returns where it stopped.
const uint8_t *ms_print_numbers(ms_printer *printer, const uint8_t *cell, uint32_t *count);

#endif
