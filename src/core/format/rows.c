#include "core/format/rows.h"

#include "core/format/marker.h"
#include "core/format/nodes.h"

// For a cell that ms_print_scalar has turned down. It may move the frames.
MS_INLINE void enter_cell(ms_formatter *f, const uint8_t *cell, bool explicit) {
  if (*cell != MS_CELL_NODE) ms_stop_at_error(f, 0);
  ms_enter_node(f, ms_node_at(f->snapshot, MS_CELL_VALUE(uint32_t, cell)), explicit);
}

// Prints a value, and returns whether the caller's frame is still as it was.
MS_INLINE bool print_cell(ms_formatter *f, const uint8_t *cell, bool explicit) {
  if (*cell != MS_CELL_NODE && ms_print_scalar(&f->printer, cell, explicit)) return true;
  enter_cell(f, cell, explicit);
  return false;
}

// The same for the next cell of the frame's row.
MS_INLINE bool print_next(ms_formatter *f, ms_frame *run, const uint8_t *cell) {
  const uint8_t *end =
      *cell == MS_CELL_NODE ? NULL : ms_print_scalar(&f->printer, cell, run->explicit);
  run->at = end ? end : cell + 1 + sizeof(uint32_t);
  if (!end) enter_cell(f, cell, run->explicit);
  return end;
}

// Each runs its frame until a value needs a frame of its own, and returns true once it is done.
static bool run_items(ms_formatter *f, ms_frame *run) {
  while (run->left) {
    if (*run->at <= MS_CELL_FLOAT) run->at = ms_print_numbers(&f->printer, run->at, &run->left);
    if (!run->left) break;
    run->left--;
    if (!print_next(f, run, ms_skip_gaps(run->at))) return false;
  }
  return true;
}

static bool run_fields(ms_formatter *f, ms_frame *run) {
  const ms_span *end = run->node->layout->keys + run->node->layout->count;
  while (run->left) {
    run->left = (uint32_t)(end - ms_print_fields(&f->printer, end - run->left, end, &run->at));
    if (!run->left) break;
    const uint8_t *cell = ms_skip_gaps(run->at);
    const ms_span *key = end - run->left--;
    run->at = cell + 1;
    if (*cell == MS_CELL_ABSENT) continue;
    ms_print_padded(&f->printer, *key);
    if (!print_next(f, run, cell)) return false;
  }
  return true;
}

static const ms_member *member_at(const ms_formatter *f, uint32_t position) {
  return MS_ARRAY(ms_member, f->keys.members) + position;
}

static bool run_shaped(ms_formatter *f, ms_frame *run) {
  while (run->left) {
    const ms_shape_key *key = MS_ARRAY(ms_shape_key, f->keys.shape_keys) + run->key++;
    ms_span spelling = {f->keys.spellings.data + key->spelling, key->size};
    const uint8_t *cell = f->cells + member_at(f, run->next++)->value;
    run->left--;
    if (*cell != MS_CELL_NODE && ms_print_usual_member(&f->printer, spelling, cell)) continue;
    ms_print_padded(&f->printer, spelling);
    if (!print_cell(f, cell, false)) return false;
  }
  return true;
}

// For sorted members, each of which is three steps from its row.
MS_INLINE void look_ahead(const ms_formatter *f, uint32_t position, uint32_t left) {
  enum { STEP = 4 };
  if (left <= 3 * STEP) return;
  ms_prefetch((uintptr_t)f->cells + member_at(f, position + 3 * STEP)->key, 1);
  const uint8_t *cell = f->cells + member_at(f, position + 2 * STEP)->value;
  if (*cell == MS_CELL_NODE)
    ms_prefetch((uintptr_t)ms_node_at(f->snapshot, MS_CELL_VALUE(uint32_t, cell)), 1);
  ms_prefetch_row(f, f->cells + member_at(f, position + STEP)->value);
}

static bool run_sorted(ms_formatter *f, ms_frame *run) {
  while (run->left) {
    look_ahead(f, run->next, run->left);
    const ms_member *member = member_at(f, run->next++);
    if (run->type == MS_FRAME_SORTED)
      ms_print_key(&f->printer, ms_cell_string(f->cells + member->key), run->data);
    run->left--;
    if (!print_cell(f, f->cells + member->value, run->explicit)) return false;
  }
  return true;
}

// `key` counts the pairs that have been opened.
static bool run_pairs(ms_formatter *f, ms_frame *run) {
  for (;;) {
    bool is_key = run->left % 2 == 0;
    if (is_key && run->key) ms_close_bracket(&f->printer, ']');
    if (!run->left--) return true;
    if (is_key) ms_open_bracket(&f->printer, '[');
    if (is_key) look_ahead(f, run->next, run->left / 2);
    const ms_member *member = member_at(f, run->next);
    run->key += is_key;
    run->next += !is_key;
    if (!print_cell(f, f->cells + (is_key ? member->key : member->value), run->explicit && !is_key))
      return false;
  }
}

enum { FORMAT_OF_PROOFS = 3 };

static bool has_proof(uint8_t marker, const uint8_t *value) {
  if (marker != MS_MARKER_RESOURCE && marker != MS_MARKER_ANCHOR) return false;
  if (*value != MS_CELL_SHORT_STRING && *value != MS_CELL_STRING) return false;
  ms_span name = ms_cell_string(value);
  return memchr(name.at, '\n', name.size) != NULL;
}

static void print_sequel(ms_formatter *f) {
  f->printer.out.size -= strlen("\",");
  ms_print(&f->printer, f->snapshot->sequel.at, f->snapshot->sequel.size);
  ms_print_literal(&f->printer, "\",");
}

static bool run_markers(ms_formatter *f, ms_frame *run) {
  for (run->at = ms_skip_gaps(run->at); *run->at == MS_CELL_MARKER;
       run->at = ms_skip_gaps(run->at)) {
    const uint8_t *value = run->at + 2;
    if (run->at[1] == MS_MARKERS) {
      run->at = ms_skip_cell(value);
      ms_lend_members(f, value);
      return false;
    }
    ms_print_marker(&f->printer, (ms_marker)run->at[1]);
    if (f->printer.number < FORMAT_OF_PROOFS && has_proof(run->at[1], value))
      f->printer.number = FORMAT_OF_PROOFS;
    if (!print_next(f, run, value)) return false;
    if (run->node->flags & MS_NODE_CONTINUED) print_sequel(f);
  }
  if (*run->at != MS_CELL_END) ms_stop_at_error(f, 0);
  run->type = MS_FRAME_FINISH;
  ms_open_rest(f, run->node, run->at + 1);
  return false;
}

// `key` is its number in the snapshot, and `left` is 1 once the objects are done.
static bool run_scene(ms_formatter *f, ms_frame *run) {
  if (run->left) {
    ms_print_scene_number(f, run->key, "\"number\":");
    return true;
  }
  const uint8_t *cell = ms_skip_gaps(run->at);
  if (*cell == MS_CELL_END) {
    ms_close_bracket(&f->printer, '}');
    run->left = 1;
    ms_lend_members(f, cell + 1);
    return false;
  }
  const uint8_t *members = ms_print_scalar(&f->printer, cell, false);
  if (!members) ms_stop_at_error(f, 0);
  f->printer.out.data[f->printer.out.size - 1] = ':';
  ms_open_bracket(&f->printer, '{');
  ms_push_frame(f, MS_FRAME_OBJECT, run->node, '}')->at = ms_skip_cell(members);
  ms_lend_members(f, members);
  return false;
}

static bool run_object(ms_formatter *f, ms_frame *run) {
  const uint8_t *cell = ms_skip_gaps(run->at);
  if (*cell == MS_CELL_END) {
    run[-1].at = cell + 1;
    return true;
  }
  if (*cell != MS_CELL_NODE) ms_stop_at_error(f, 0);
  const ms_node *component = ms_node_at(f->snapshot, MS_CELL_VALUE(uint32_t, cell));
  const uint8_t *ordinal = ms_skip_cell(cell);
  run->at = ms_skip_cell(ordinal);
  ms_print_padded(&f->printer, component->layout->quoted_name);
  if (*ordinal) {
    f->printer.out.data[f->printer.out.size - 1] = '#';
    ms_print_scalar(&f->printer, ordinal, false);
    f->printer.out.data[f->printer.out.size - 1] = '"';
  }
  ms_print_char(&f->printer, ':');
  ms_enter_node(f, component, false);
  return false;
}

MS_INLINE bool run_frame(ms_formatter *f, ms_frame *run) {
  if (MS_UNLIKELY(run->opening)) {
    ms_print(&f->printer, run->opening, strlen(run->opening));
    ms_open_bracket(&f->printer, '[');
    run->opening = NULL;
  }
  switch (run->type) {
  case MS_FRAME_ITEMS: return run_items(f, run);
  case MS_FRAME_FIELDS: return run_fields(f, run);
  case MS_FRAME_SHAPED: return run_shaped(f, run);
  case MS_FRAME_SORTED:
  case MS_FRAME_LATE: return run_sorted(f, run);
  case MS_FRAME_PAIRS: return run_pairs(f, run);
  case MS_FRAME_MARKERS: return run_markers(f, run);
  case MS_FRAME_SCENE: return run_scene(f, run);
  case MS_FRAME_OBJECT: return run_object(f, run);
  default: return true;
  }
}

void ms_run_frames(ms_formatter *f) {
  while (f->frames.size) {
    if (run_frame(f, ms_top_frame(f))) ms_pop_frame(f);
  }
}

void ms_print_root(ms_formatter *f) {
  print_cell(f, f->cells, false);
  ms_run_frames(f);
}
