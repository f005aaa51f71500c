#include "core/format/links.h"

typedef struct {
  ms_printer *printer;
  ms_buffer *links;
  ms_row_summary summary;
} reader;

static uint64_t hash_text(ms_span text) {
  uint64_t hash = text.size;
  size_t at = 0;
  for (; at + 8 <= text.size; at += 8) hash = ms_mix(hash, ms_load_word(text.at + at));
  uint64_t rest = 0;
  while (at < text.size) rest = rest << 8 | (uint8_t)text.at[at++];
  return ms_mix(hash, rest);
}

static uint64_t hash_integer(int64_t value) {
  return ms_mix(MS_CELL_INT64, (uint64_t)value);
}

static bool is_text(const uint8_t *cell) {
  return *cell == MS_CELL_SHORT_STRING || *cell == MS_CELL_STRING || *cell == MS_CELL_BASE64;
}

uint64_t ms_hash_cell(const uint8_t *cell) {
  if (*cell < MS_CELL_INT16) return hash_integer(*cell);
  if (is_text(cell)) return hash_text(ms_cell_string(cell));
  uint64_t hash = *cell;
  switch (*cell) {
  case MS_CELL_INT16: return hash_integer(MS_CELL_VALUE(int16_t, cell));
  case MS_CELL_INT64: return hash_integer(MS_CELL_VALUE(int64_t, cell));
  case MS_CELL_UINT64:
  case MS_CELL_DOUBLE: return ms_mix(hash, MS_CELL_VALUE(uint64_t, cell));
  case MS_CELL_FLOAT: return ms_mix(hash, MS_CELL_VALUE(uint32_t, cell));
  case MS_CELL_VECTOR:
    for (const uint8_t *at = cell + 1 + sizeof(void *), *end = ms_skip_cell(cell); at < end;
         at = ms_skip_simple_cell(at))
      hash = ms_mix(hash, ms_hash_cell(at));
    return hash;
  default: return hash;
  }
}

static uint32_t node_in(const uint8_t *cell) {
  return *cell == MS_CELL_NODE ? MS_CELL_VALUE(uint32_t, cell) : 0;
}

// Takes the value at `cell`, and returns its end. `key` is 0 unless that is a node.
static const uint8_t *add(reader *r, uint64_t label, uint32_t key, const uint8_t *cell) {
  cell = ms_skip_gaps(cell);
  uint32_t value = node_in(cell);
  if (!value) label = ms_mix(label, ms_hash_cell(cell));
  if (key || value) {
    *(ms_link *)ms_add(r->printer, r->links, sizeof(ms_link)) = (ms_link){label, key, value};
  } else {
    r->summary.hash += label;
  }
  if (*cell < MS_CELL_ABSENT)
    r->summary.least_size += value ? 1 : 2 + (is_text(cell) ? ms_cell_string(cell).size : 0);
  return ms_skip_cell(cell);
}

static void read_table(reader *r, const ms_snapshot *snapshot, const uint8_t *cell) {
  ms_table_head head;
  memcpy(&head, cell, sizeof head);
  cell += sizeof head;
  for (uint32_t i = 1; i <= head.items; i++) cell = add(r, hash_integer(i), 0, cell);
  ms_shape shape =
      head.shape ? MS_ARRAY(ms_shape, snapshot->shapes)[head.shape - 1] : (ms_shape){0};
  const uint8_t *shape_key = MS_ARRAY(uint8_t, snapshot->cells) + shape.keys;
  for (uint32_t i = 0; i < shape.count + head.keyed; i++) {
    cell = ms_skip_gaps(cell);
    const uint8_t *key = *cell == MS_CELL_KEY ? cell + 1 : shape_key;
    *(*cell == MS_CELL_KEY ? &cell : &shape_key) = ms_skip_cell(key);
    if (is_text(key)) r->summary.least_size += ms_cell_string(key).size + 3;
    cell = add(r, ms_hash_cell(key), node_in(key), cell);
  }
}

static void read_cells(reader *r, const uint8_t *cell, uint32_t count) {
  for (uint32_t i = 1; i <= count; i++) cell = add(r, i, 0, cell);
}

// Each object has an end, and so have they all.
static void read_scene(reader *r, const uint8_t *cell) {
  uint64_t position = 0;
  for (cell = ms_skip_gaps(cell); *cell != MS_CELL_END; cell = ms_skip_gaps(cell + 1)) {
    while (*cell != MS_CELL_END) cell = ms_skip_gaps(add(r, ++position, 0, cell));
  }
  add(r, 0, 0, cell + 1);
}

static const uint8_t *read_markers(reader *r, const uint8_t *cell) {
  for (cell = ms_skip_gaps(cell); *cell == MS_CELL_MARKER; cell = ms_skip_gaps(cell))
    cell = add(r, ms_mix(MS_CELL_MARKER, cell[1]), 0, cell + 2);
  return cell + 1;
}

ms_row_summary ms_read_links(ms_printer *printer, const ms_snapshot *snapshot, uint32_t number,
                             ms_buffer *links) {
  const ms_node *node = ms_node_at(snapshot, number);
  if (!ms_is_captured(node) || node->form == MS_FORM_PROMISE) return (ms_row_summary){0};
  reader r = {printer, links, {node->layout ? hash_text(node->layout->name) : 0, 1}};
  const uint8_t *row = MS_ARRAY(uint8_t, snapshot->cells) + node->row;
  if (node->flags & MS_NODE_MARKED) row = read_markers(&r, row);
  switch (node->form) {
  case MS_FORM_TABLE: read_table(&r, snapshot, row); break;
  case MS_FORM_FIELDS: read_cells(&r, row, node->layout ? node->layout->count : 0); break;
  case MS_FORM_VALUE: read_cells(&r, row, 1); break;
  case MS_FORM_REFERENCE: read_cells(&r, row + sizeof(uint32_t), 2); break;
  default: read_scene(&r, row + sizeof(uint32_t));
  }
  if (node->form == MS_FORM_TABLE && node->flags & MS_NODE_LIST && !r.summary.hash)
    r.summary.hash = r.summary.least_size == 1; // `[]` is not `{}`
  if (node->layout && node->flags & MS_NODE_TAGGED) r.summary.least_size += node->layout->name.size;
  return r.summary;
}
