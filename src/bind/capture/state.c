#include "bind/capture/state.h"

// A cell takes at most this many times the bytes of its text.
enum { WORST_RATIO = 6, SLACK = 1 << 16, GAP_SIZE = 1 + sizeof(uint32_t) };

void msl_fail_kind(msl_capture *capture, const char *expected, int index) {
  msl_fail_capture(capture, "expected %s, found %s", expected, msl_describe(capture->job.L, index));
}

_Noreturn static void fail_size(msl_capture *capture) {
  capture->snapshot.cells.size = 0; // no one place is to blame
  msl_fail(&capture->job, MS_LIMIT_EXCEEDED, 0, "the text passes the limit of %zu bytes",
           capture->job.runner->max_bytes);
}

void msl_grow_cells(msl_capture *capture, size_t size) {
  ms_buffer *cells = &capture->snapshot.cells;
  uint64_t wanted = (uint64_t)cells->size + size;
  if (wanted > (uint64_t)capture->job.runner->max_bytes * WORST_RATIO + SLACK) fail_size(capture);
  if (wanted > UINT32_MAX - SLACK || !ms_buffer_grow(cells, size)) msl_raise_memory(&capture->job);
  if (cells->capacity > UINT32_MAX - SLACK) cells->capacity = UINT32_MAX - SLACK;
}

void msl_count_string(msl_capture *capture, size_t size) {
  if (size > capture->job.runner->max_bytes - capture->string_bytes) fail_size(capture);
  capture->string_bytes += size;
}

void msl_put_marker(msl_capture *capture, uint32_t node, ms_marker marker) {
  uint8_t name = (uint8_t)marker;
  if (!(msl_node(capture, node)->flags & MS_NODE_MARKED))
    msl_begin_row(capture, node, MS_FORM_ERROR);
  msl_node(capture, node)->flags |= MS_NODE_MARKED;
  msl_put(capture, ms_put_cell, MS_CELL_MARKER, &name, 1);
}

void msl_put_note(msl_capture *capture, uint32_t node, size_t count) {
  if (count > UINT32_MAX) return;
  msl_put(capture, ms_put_count, MS_CELL_END, (uint32_t)count);
  msl_node(capture, node)->flags |= MS_NODE_NOTED;
}

size_t msl_open_gap(msl_capture *capture) {
  msl_put(capture, ms_put_count, MS_CELL_GAP, 0);
  return capture->snapshot.cells.size - GAP_SIZE;
}

void msl_close_gap(msl_capture *capture, size_t gap) {
  ms_buffer *cells = &capture->snapshot.cells;
  ms_put_count((uint8_t *)cells->data + gap, MS_CELL_GAP, (uint32_t)(cells->size - gap));
}
