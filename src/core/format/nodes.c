#include "core/format/nodes.h"

#include <assert.h>

#include "core/format/loops.h"

enum {
  PUT_OFF_AT = MS_MAX_FILE_NESTING - 10, // leaves room for markers and value types
  // `ctx:get` nests on the C stack, so what is deeper would not load.
  MAX_PLACEHOLDERS = 50,
};

static const ms_node *owner_of(const ms_formatter *f, uint32_t number) {
  if (number && ms_node_at(f->snapshot, number)->layout) return ms_node_at(f->snapshot, number);
  for (size_t i = MS_COUNT(ms_frame, f->frames); i > 0; i--) {
    const ms_node *node = MS_ARRAY(ms_frame, f->frames)[i - 1].node;
    if (node && node->layout) return node;
  }
  return NULL;
}

void ms_stop_at_error(ms_formatter *f, uint32_t node) {
  f->formatting->stop.owner = owner_of(f, node);
  f->formatting->stop.node = node;
  f->formatting->stop.offset = f->printer.out.size;
  f->formatting->met_error = true;
  longjmp(f->printer.failed, 1);
}

static void meet_error(ms_formatter *f, const ms_node *node) {
  ms_formatting *formatting = f->formatting;
  uint32_t number = (uint32_t)(node - ms_node_at(f->snapshot, 1)) + 1;
  if (node->form != MS_FORM_UNCONVERTED || !formatting->passes_unconverted)
    ms_stop_at_error(f, number);
  formatting->stop.node = number;
  formatting->stop.offset = f->printer.out.size;
  *(ms_format_stop *)ms_add(&f->printer, &formatting->passed, sizeof(ms_format_stop)) =
      formatting->stop;
  ms_print_literal(&f->printer, "null,");
}

void ms_print_scene_number(ms_formatter *f, uint32_t scene, const char *key) {
  size_t size = (f->snapshot->scenes + 1) * sizeof(uint32_t);
  if (!f->scenes.size) memset(ms_add(&f->printer, &f->scenes, size), 0, size);
  uint32_t *number = MS_ARRAY(uint32_t, f->scenes) + scene;
  if (!*number) *number = ++f->scenes_met;
  if (*number == 1 || !key) return;
  ms_print(&f->printer, key, strlen(key));
  ms_print_integer(&f->printer, *number);
  ms_print_char(&f->printer, ',');
}

static uint32_t count_at(const uint8_t *bytes) {
  return MS_CELL_VALUE(uint32_t, bytes - 1);
}

static void print_reference(ms_formatter *f, const ms_node *node, bool explicit) {
  ms_printer *printer = &f->printer;
  uint32_t scene = count_at(f->cells + node->row);
  const uint8_t *id = f->cells + node->row + sizeof scene;
  const uint8_t *key = ms_skip_cell(id);
  bool gone = *id == MS_CELL_NULL;
  if (!gone) ms_print_scene_number(f, scene, NULL);
  bool simple = gone || (*key == MS_CELL_NULL && MS_ARRAY(uint32_t, f->scenes)[scene] == 1);
  if (simple && node->flags & MS_NODE_DECLARED && !explicit) {
    ms_print_scalar(printer, id, false);
    return;
  }
  ms_open_bracket(printer, '{');
  ms_print_literal(printer, "\"$object\":");
  ms_print_scalar(printer, id, false);
  if (*key != MS_CELL_NULL) {
    ms_print_literal(printer, "\"$component\":");
    ms_print_scalar(printer, key, false);
  }
  if (!gone) ms_print_scene_number(f, scene, "\"$scene\":");
  ms_close_bracket(printer, '}');
}

_Noreturn static void stop_for_key(ms_formatter *f, const uint8_t *key) {
  ms_printer *printer = &f->printer;
  if (*key == MS_CELL_NODE || *key == MS_CELL_SHORT_STRING || *key == MS_CELL_STRING) {
    ms_stop(printer, MS_SERIALIZATION_FAILED, "JSON cannot hold a key that is %s; stow:encode can",
            *key == MS_CELL_NODE ? "no string" : "not UTF-8");
  }
  bool number = *key <= MS_CELL_FLOAT;
  size_t start = printer->out.size;
  printer->json = false;
  ms_print_scalar(printer, key, false);
  int size = (int)(printer->out.size - start - 1);
  printer->out.size = start;
  ms_stop(printer, MS_SERIALIZATION_FAILED,
          "JSON cannot hold %s (one key is %s%.*s); stow:encode can",
          number ? "a list with holes, or mixed keys" : "a key that is no string",
          number ? "the number " : "", size, printer->out.data + start);
}

// Whether the table's members all have a shape's keys. If so, puts them in its order.
MS_INLINE bool order_by_shape(ms_formatter *f, ms_table_head head, const uint8_t *cell,
                              ms_frame *next) {
  if (head.items || head.keyed || !head.shape) return false;
  uint32_t *first = MS_ARRAY(uint32_t, f->keys.first_keys) + head.shape - 1;
  if (MS_UNLIKELY(*first == MS_SHAPE_IS_NEW))
    *first = ms_spell_shape(&f->keys, &f->printer, f->snapshot, head.shape);
  if (*first == MS_SHAPE_IS_ODD) return false;
  next->key = *first - MS_FIRST_SHAPE_KEY;
  uint32_t count = next->left = MS_ARRAY(ms_shape, f->snapshot->shapes)[head.shape - 1].count;
  next->next = (uint32_t)MS_COUNT(ms_member, f->keys.members);
  const ms_shape_key *keys = MS_ARRAY(ms_shape_key, f->keys.shape_keys) + next->key;
  ms_member *members = ms_add(&f->printer, &f->keys.members, count * sizeof *members);
  for (uint32_t i = 0; i < count; i++, cell = ms_skip_simple_cell(cell)) {
    members[keys[i].place].value = (uint32_t)(cell - f->cells);
    ms_prefetch_row(f, cell);
  }
  return true;
}

static ms_frame *push_run(ms_formatter *f, ms_frame_type type, const ms_node *node, uint32_t next,
                          uint32_t left) {
  ms_frame *run = ms_push_frame(f, type, node, type == MS_FRAME_SORTED ? '\0' : ']');
  run->next = next;
  run->left = left;
  return run;
}

// How a node's text starts.
typedef struct {
  bool tagged;
  bool opened; // its brace is open already, or it is to lend its members to another's
} start;

MS_INLINE void open_object(ms_formatter *f, const ms_node *node, start how) {
  ms_printer *printer = &f->printer;
  if (how.opened) return;
  ms_open_bracket(printer, '{');
  ms_top_frame(f)->closer = '}';
  if (!node->layout) return;
  if (how.tagged) ms_print_tag(printer, node->layout);
  if (how.tagged && node->flags & MS_NODE_BOUND) ms_print_literal(printer, "\"$bound\":true,");
  if (f->snapshot->for_diff && node->layout->written) ms_print_literal(printer, "\"$whole\":true,");
  if (f->snapshot->for_diff && node->layout->is_native)
    ms_print_literal(printer, "\"$native\":true,");
}

// For what `write` gave, if that is no table of members.
static void open_value(ms_formatter *f, const ms_node *node, start how) {
  if (how.opened || how.tagged || node->flags & MS_NODE_BRACED) {
    open_object(f, node, how);
    ms_print_literal(&f->printer, "\"$value\":");
  } else {
    ms_top_frame(f)->bare = true;
    f->printer.nesting++;
  }
}

// The frames run in the opposite order to that in which they are pushed.
static void push_items(ms_formatter *f, const ms_node *node, ms_table_head head,
                       const uint8_t *items, uint32_t first, uint32_t late, const char *opening) {
  push_run(f, MS_FRAME_LATE, node, first, late);
  ms_frame *run = ms_push_frame(f, MS_FRAME_ITEMS, node, '\0');
  run->at = items;
  run->left = head.items;
  run->opening = opening;
}

// `end` is that of the row's cells.
static const uint8_t *notes_after(const uint8_t *end) {
  return ms_skip_gaps(end) + 1;
}

void ms_print_marker(ms_printer *printer, ms_marker marker) {
  const ms_marker_rule *rule = &ms_marker_rules[marker];
  ms_note_marker(printer, rule);
  ms_print_char(printer, '"');
  ms_print(printer, rule->name, strlen(rule->name));
  ms_print_literal(printer, "\":");
}

static void print_length(ms_printer *printer, const uint8_t *end, uint32_t items) {
  uint32_t length = count_at(notes_after(end));
  if (length == items) return;
  ms_print_marker(printer, MS_MARKER_LENGTH);
  ms_print_integer(printer, length);
  ms_print_char(printer, ',');
}

MS_OUT_OF_LINE void print_field_notes(ms_printer *printer, const ms_layout *layout,
                                      const uint8_t *cell) {
  for (uint32_t i = 0; i < layout->count; i++) cell = ms_skip_cell(ms_skip_gaps(cell));
  const uint8_t *notes = notes_after(cell);
  for (ms_marker marker = MS_MARKER_NIL; marker <= MS_MARKER_NUMERIC; marker++) {
    bool is_open = false;
    for (uint32_t i = 0; i < count_at(notes); i++) {
      ms_field_note note;
      memcpy(&note, notes + sizeof(uint32_t) + i * sizeof note, sizeof note);
      if (note.marker != marker) continue;
      if (!is_open) ms_print_marker(printer, marker);
      if (!is_open) ms_open_bracket(printer, '[');
      is_open = true;
      ms_print_padded(printer, layout->keys[note.field]);
      printer->out.data[printer->out.size - 1] = ','; // in place of its colon
    }
    if (is_open) ms_close_bracket(printer, ']');
  }
}

MS_OUT_OF_LINE void open_any_table(ms_formatter *f, const ms_node *node, ms_table_head head,
                                   const uint8_t *items, start how) {
  uint32_t first = (uint32_t)MS_COUNT(ms_member, f->keys.members);
  ms_member_runs runs = {0};
  if (head.shape || head.keyed) {
    const uint8_t *cell = items;
    for (uint32_t i = 0; i < head.items; i++) cell = ms_skip_cell(ms_skip_gaps(cell));
    runs = ms_sort_members(&f->keys, &f->printer, f->snapshot, head, cell);
  }
  bool has_items = head.items || runs.items;
  bool written = node->layout && node->layout->written;
  bool list = (has_items || node->flags & MS_NODE_LIST) && !runs.pairs && !runs.names;
  if (list && (written || !(node->layout || how.opened || node->flags & MS_NODE_MAP))) {
    if (written) open_value(f, node, how);
    push_items(f, node, head, items, first, runs.items, "");
    return;
  }
  open_object(f, node, how);
  const ms_member *members = MS_ARRAY(ms_member, f->keys.members) + first;
  if (f->printer.json && runs.items + runs.pairs) {
    stop_for_key(f, f->cells + members[runs.items + runs.pairs - 1].key);
  }
  if (f->printer.json && has_items) {
    uint8_t key[MS_CELL_ROOM];
    ms_put_integer(key, head.items);
    stop_for_key(f, key);
  }
  if (node->flags & MS_NODE_NOTED) print_length(&f->printer, runs.end, head.items + runs.items);
  push_run(f, MS_FRAME_SORTED, node, first + runs.items + runs.pairs, runs.names);
  if (runs.pairs)
    push_run(f, MS_FRAME_PAIRS, node, first + runs.items, 2 * runs.pairs)->opening = "\"$pairs\":";
  if (has_items) push_items(f, node, head, items, first, runs.items, "\"$items\":");
}

// These set up the top frame, which is the node's own, and may push others.
MS_INLINE void open_table(ms_formatter *f, const ms_node *node, const uint8_t *row, start how) {
  ms_frame *own = ms_top_frame(f);
  ms_table_head head;
  memcpy(&head, row, sizeof head);
  row += sizeof head;
  bool list = head.items || (node->flags & (MS_NODE_LIST | MS_NODE_MAP)) == MS_NODE_LIST;
  if (order_by_shape(f, head, row, own)) {
    own->type = MS_FRAME_SHAPED;
    open_object(f, node, how);
  } else if (list && !head.shape && !head.keyed && !node->layout && !how.opened) {
    ms_open_bracket(&f->printer, '[');
    own->type = MS_FRAME_ITEMS;
    own->closer = ']';
    own->at = row;
    own->left = head.items;
  } else {
    open_any_table(f, node, head, row, how);
  }
}

static void open_placeholder(ms_formatter *f) {
  if (++f->above.placeholders <= MAX_PLACEHOLDERS) return;
  ms_stop(&f->printer, MS_LIMIT_EXCEEDED, "ctx:write nests more than %d deep", MAX_PLACEHOLDERS);
}

MS_INLINE void open_body(ms_formatter *f, const ms_node *node, const uint8_t *row, start how) {
  ms_frame *own = ms_top_frame(f);
  if (node->form == MS_FORM_TABLE) {
    open_table(f, node, row, how);
    return;
  }
  own->at = row;
  if (node->form == MS_FORM_FIELDS) {
    assert(node->layout);
    own->type = MS_FRAME_FIELDS;
    own->left = node->layout->count;
    open_object(f, node, how);
    if (MS_UNLIKELY(node->flags & MS_NODE_NOTED)) print_field_notes(&f->printer, node->layout, row);
  } else if (node->form == MS_FORM_VALUE) {
    own->type = MS_FRAME_ITEMS;
    own->left = 1;
    if (node->layout) open_value(f, node, how);
    if (!node->layout && !(node->flags & MS_NODE_DATA)) open_placeholder(f);
  } else {
    open_object(f, node, how);
    own->key = count_at(row);
    ms_print_scene_number(f, own->key, NULL);
    ms_print_literal(&f->printer, "\"objects\":");
    own->type = MS_FRAME_SCENE;
    own->at += sizeof(uint32_t);
    ms_open_bracket(&f->printer, '{');
  }
}

static bool needs_data(const ms_layout *layout) {
  return layout && layout->needs_data;
}

static void enter_layout(ms_formatter *f, const ms_layout *layout, uint32_t share) {
  ms_ancestry *above = &f->above;
  size_t limit = f->formatting->max_depth;
  if (layout->acyclic && above->parent)
    above->acyclic = ms_share_at(&f->sharing, above->parent)->level;
  // A load makes a shared object before any `ctx:get` comes to it.
  if (share && !needs_data(layout)) above->placeholders = 0;
  if (!layout->needs_data) return;
  above->read_depth = above->chunk_depth + (uint32_t)f->printer.nesting;
  if (above->read_depth <= limit) return;
  ms_stop(&f->printer, MS_LIMIT_EXCEEDED,
          "`write` functions nest deeper than the limit of %zu levels", limit);
}

MS_INLINE bool is_shared(const ms_formatter *f, const ms_node *node) {
  return (node->flags | ms_node_at(f->snapshot, node->identity)->flags) & MS_NODE_SHARED;
}

// Prints the markers of a row if they are only a `$meta` whose name is abridged, as those of most
// instances of a scanned class are. Returns the rest of the row, or NULL.
MS_INLINE const uint8_t *print_named_class(ms_formatter *f, const uint8_t *row) {
  const uint8_t *end = row + 3 + sizeof(uint32_t);
  if (row[0] != MS_CELL_MARKER || row[1] != MS_MARKER_META || row[2] != MS_CELL_NODE ||
      *end != MS_CELL_END)
    return NULL;
  const ms_node *class = ms_node_at(f->snapshot, MS_CELL_VALUE(uint32_t, row + 2));
  if (!(class->flags & MS_NODE_ABRIDGED) || !is_shared(f, class)) return NULL;
  ms_print_literal(&f->printer, "\"$meta\":");
  ms_print_name(&f->names, &f->printer, f->snapshot, class);
  return end + 1;
}

MS_INLINE void open_node(ms_formatter *f, const ms_node *node, bool tagged, uint32_t share) {
  const uint8_t *row = f->cells + node->row;
  ms_push_frame(f, MS_FRAME_FINISH, node, '\0')->share = share;
  if (share) {
    ms_begin_share(&f->sharing, &f->printer, share, f->above.parent);
    ms_share_at(&f->sharing, share)->node = node;
    ms_share_at(&f->sharing, share)->tagged = tagged;
    f->above.parent = share;
    if (is_shared(f, node)) f->above.reader = needs_data(node->layout) ? share : 0;
  }
  const ms_layout *layout = node->layout;
  if (layout && MS_UNLIKELY(share || layout->acyclic || layout->needs_data))
    enter_layout(f, layout, share);
  if (MS_UNLIKELY(node->flags & MS_NODE_MARKED)) {
    open_object(f, node, (start){tagged, false});
    const uint8_t *rest = print_named_class(f, row);
    if (rest) ms_open_rest(f, node, rest);
    if (!rest) ms_push_frame(f, MS_FRAME_MARKERS, node, '\0')->at = row;
  } else {
    open_body(f, node, row, (start){tagged, false});
  }
}

static void check_loop(ms_formatter *f, uint32_t number) {
  if (!ms_is_above(&f->sharing, number, f->above.parent)) return;
  const ms_share *share = ms_share_at(&f->sharing, number);
  if (share->level <= f->above.acyclic && share->node->form != MS_FORM_SCENE) {
    ms_stop(&f->printer, MS_SERIALIZATION_FAILED,
            "this closes a loop, which its policy allows only between scene objects");
  }
  if (needs_data(share->node->layout) && share->start >= f->formatting->stop.chunk)
    ms_stop_for_loop(&f->printer, share->node->layout);
}

// Plain JSON has no ids, so a table is printed each time, and a loop is an error.
MS_OUT_OF_LINE uint32_t check_json(ms_formatter *f, const ms_node *node, bool shared) {
  ms_printer *printer = &f->printer;
  uint32_t number = shared ? ms_share_of(&f->sharing, printer, f->snapshot, node) : 0;
  if (number && ms_is_above(&f->sharing, number, f->above.parent))
    ms_stop(printer, MS_SERIALIZATION_FAILED, "JSON cannot hold a cycle; stow:encode can");
  if (printer->nesting >= f->formatting->max_depth) {
    ms_stop(printer, MS_LIMIT_EXCEEDED, "nested deeper than the limit of %zu levels",
            f->formatting->max_depth);
  }
  f->sharing.splices.size = 0;
  return number;
}

// Copies the text of a table that was printed before, if that was at least as deep. So tables that
// double at each level reach the limit on bytes at once.
MS_OUT_OF_LINE bool repeat_json(ms_formatter *f, uint32_t number) {
  const ms_share *share = ms_share_at(&f->sharing, number);
  if (!share->end || share->nesting < f->printer.nesting) return false;
  size_t size = share->end - share->start - 1; // its comma may have become a bracket
  char *room = ms_room(&f->printer, size + 1);
  memcpy(room, f->printer.out.data + share->start, size);
  room[size] = ',';
  ms_advance_to(&f->printer, room + size + 1);
  return true;
}

// Prints a reference, or else gives the number of the share to spell out here.
MS_OUT_OF_LINE uint32_t refer(ms_formatter *f, const ms_node *node, bool tagged) {
  uint32_t number = ms_share_of(&f->sharing, &f->printer, f->snapshot, node);
  ms_share *share = ms_share_at(&f->sharing, number);
  if (f->above.reader && is_shared(f, node))
    ms_add_need(&f->sharing, &f->printer, f->above.reader, number);
  if (node->form == MS_FORM_PROMISE) {
    // Another place spells it out.
  } else if (share->progress != MS_PROMISED) {
    check_loop(f, number);
  } else if (f->printer.nesting < PUT_OFF_AT) {
    return number;
  } else {
    ms_put_off *later = ms_add(&f->printer, &f->put_off, sizeof *later);
    *later = (ms_put_off){node, number, tagged, f->above};
    later->above.chunk_depth = node->layout && node->layout->needs_data
                                   ? f->above.chunk_depth + (uint32_t)f->printer.nesting
                                   : f->above.read_depth;
    share->progress = MS_PUT_OFF;
  }
  ms_print_ref(&f->sharing, &f->printer, number);
  return 0;
}

MS_INLINE bool is_bare_table(const ms_node *node) {
  return node->form == MS_FORM_TABLE && !node->layout &&
         !(node->flags & (MS_NODE_MARKED | MS_NODE_NOTED));
}

MS_INLINE ms_table_head head_of(const ms_formatter *f, const ms_node *bare_table) {
  ms_table_head head;
  memcpy(&head, f->cells + bare_table->row, sizeof head);
  return head;
}

// Plain data may have one table such as `{"$resource":"door"}` in several places, where a migration
// has copied a member. It can have no id beside its marker, and needs none.
MS_OUT_OF_LINE bool is_lone_marker(const ms_formatter *f, const ms_node *node) {
  if (!is_bare_table(node)) return false;
  ms_table_head head = head_of(f, node);
  if (!head.shape || head.items || head.keyed) return false;
  const ms_shape *shape = MS_ARRAY(ms_shape, f->snapshot->shapes) + head.shape - 1;
  uint8_t value = f->cells[node->row + sizeof head];
  if (shape->count != 1 || (value != MS_CELL_SHORT_STRING && value != MS_CELL_STRING)) return false;
  ms_span key = ms_cell_string(f->cells + shape->keys);
  ms_marker marker = ms_marker_named(key.at, key.size);
  return marker != MS_MARKERS && ms_marker_rules[marker].alone && ms_marker_rules[marker].in_data;
}

// Most objects hold no others, and are done before their frame is ever run.
MS_INLINE void print_leading_fields(ms_formatter *f, ms_frame *run) {
  const ms_span *end = run->node->layout->keys + run->node->layout->count;
  run->left = (uint32_t)(end - ms_print_fields(&f->printer, end - run->left, end, &run->at));
  if (!run->left) ms_pop_frame(f);
}

// A plain table with nothing in it needs no frame. False for any other node.
MS_INLINE bool print_empty(ms_formatter *f, const ms_node *node) {
  if (!is_bare_table(node)) return false;
  ms_table_head head = head_of(f, node);
  if (head.shape || head.items || head.keyed) return false;
  bool is_list = (node->flags & (MS_NODE_LIST | MS_NODE_MAP)) == MS_NODE_LIST;
  ms_print(&f->printer, is_list ? "[]," : "{},", sizeof "[]," - 1);
  return true;
}

void ms_enter_node(ms_formatter *f, const ms_node *node, bool explicit) {
  bool tagged = node->flags & MS_NODE_TAGGED || explicit;
  bool shared = is_shared(f, node);
  uint32_t share = 0;
  if (f->printer.json) {
    if (shared || f->printer.nesting >= f->formatting->max_depth)
      share = check_json(f, node, shared);
    if (share && repeat_json(f, share)) return;
  } else if (shared && node->flags & MS_NODE_ABRIDGED) {
    ms_print_name(&f->names, &f->printer, f->snapshot, node);
    return;
  } else if (node->flags & MS_NODE_UNTRACKED) {
    // These cannot be put off, and nothing else would stop one that holds itself.
    if (f->printer.nesting >= MS_MAX_FILE_NESTING - 2 && node->layout)
      ms_stop(&f->printer, MS_LIMIT_EXCEEDED, "value types nest too deeply here");
  } else if ((shared || f->printer.nesting >= PUT_OFF_AT) &&
             !(node->flags & MS_NODE_DATA && is_lone_marker(f, node))) {
    // Only the node that is spelt out has to be sound.
    bool sound = ms_is_captured(node);
    if (sound || (node->form != MS_FORM_ERROR && ms_has_place(&f->sharing, node))) {
      share = refer(f, node, tagged);
      if (!share) return;
    }
  }
  switch (node->form) {
  case MS_FORM_PENDING: ms_print_literal(&f->printer, "null,"); break;
  case MS_FORM_UNCONVERTED:
  case MS_FORM_ERROR: meet_error(f, node); break;
  case MS_FORM_REFERENCE: print_reference(f, node, explicit); break;
  default:
    if (!share && print_empty(f, node)) return;
    open_node(f, node, tagged, share);
    if (ms_top_frame(f)->type == MS_FRAME_FIELDS) print_leading_fields(f, ms_top_frame(f));
  }
}

void ms_lend_members(ms_formatter *f, const uint8_t *cell) {
  if (*cell == MS_CELL_NULL) return;
  if (*cell != MS_CELL_NODE) ms_stop_at_error(f, 0);
  const ms_node *node = ms_node_at(f->snapshot, MS_CELL_VALUE(uint32_t, cell));
  if (node->form == MS_FORM_PENDING) return;
  if (node->form != MS_FORM_TABLE) ms_stop_at_error(f, 0);
  ms_push_frame(f, MS_FRAME_FINISH, node, '\0');
  open_table(f, node, f->cells + node->row, (start){.opened = true});
}

void ms_open_rest(ms_formatter *f, const ms_node *node, const uint8_t *row) {
  open_body(f, node, row, (start){.opened = true});
}

void ms_open_put_off(ms_formatter *f, ms_put_off later) {
  f->above = later.above;
  ms_retrace(&f->sharing, later.above.parent);
  open_node(f, later.node, later.tagged, later.share);
}
