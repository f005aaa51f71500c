#include "core/format/names.h"

#include <stdlib.h>

#include "core/format/nodes.h"

typedef struct {
  const uint8_t *cell; // of its path and proof
  size_t spelling, size;
} name;

// Prints `{"$name":"path"},` by way of the whole name, whose line feed is the first `\n`.
static void print_first(ms_printer *printer, const uint8_t *cell) {
  ms_print_char(printer, '{');
  ms_print_marker(printer, MS_MARKER_NAME);
  size_t at = printer->out.size;
  ms_print_scalar(printer, cell, false);
  const char *text = printer->out.data;
  while (text[at] != '\\' || text[at + 1] != 'n') at += text[at] == '\\' ? 2 : 1;
  printer->out.size = at;
  ms_print_literal(printer, "\"},");
}

void ms_print_name(ms_names *names, ms_printer *printer, const ms_snapshot *snapshot,
                   const ms_node *node) {
  if (MS_UNLIKELY(!names->numbers)) {
    names->numbers = calloc(MS_COUNT(ms_node, snapshot->nodes) + 1, sizeof *names->numbers);
    if (!names->numbers) ms_stop_for_memory(printer);
  }
  uint32_t *number = &names->numbers[node->identity];
  if (*number) {
    const name *known = MS_ARRAY(name, names->names) + *number - 1;
    ms_print_padded(printer, (ms_span){names->spellings.data + known->spelling, known->size});
    return;
  }
  // The row starts with the marker `$resource`.
  const uint8_t *cell = ms_skip_gaps(MS_ARRAY(uint8_t, snapshot->cells) + node->row) + 2;
  size_t start = printer->out.size;
  print_first(printer, cell);
  name added = {cell, names->spellings.size, printer->out.size - start};
  char *spelling = ms_add(printer, &names->spellings, added.size + MS_KEY_PADDING);
  memcpy(spelling, printer->out.data + start, added.size);
  *(name *)ms_add(printer, &names->names, sizeof added) = added;
  *number = (uint32_t)MS_COUNT(name, names->names);
}

static int compare_names(const void *first, const void *second) {
  ms_span a = ms_cell_string(((const name *)first)->cell);
  ms_span b = ms_cell_string(((const name *)second)->cell);
  return memcmp(a.at, b.at, a.size < b.size ? a.size : b.size); // no two have the same path
}

void ms_print_names(ms_names *names, ms_printer *printer) {
  size_t count = MS_COUNT(name, names->names);
  qsort(names->names.data, count, sizeof(name), compare_names);
  ms_print_marker(printer, MS_MARKER_NAMES);
  ms_open_bracket(printer, '[');
  for (size_t i = 0; i < count; i++)
    ms_print_scalar(printer, MS_ARRAY(name, names->names)[i].cell, false);
  ms_close_bracket(printer, ']');
}

void ms_names_free(ms_names *names) {
  free(names->numbers);
  ms_buffer_free(&names->names);
  ms_buffer_free(&names->spellings);
}
