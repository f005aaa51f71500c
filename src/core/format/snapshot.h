// A snapshot: a copy of a graph of values, flat, in no particular order, and free of Lua.
//
// Each table or object is a node, whose contents are a row of cells. A cell is a tag byte and then
// its bytes, unaligned and in the processor's order, so a snapshot is smaller than its text.
// Nodes are counted from 1, so that 0 is none.
#ifndef MS_SNAPSHOT_H
#define MS_SNAPSHOT_H

#include "core/span.h"
#include "core/word.h"

// A tag below the first of these is that integer.
typedef enum {
  MS_CELL_INT16 = 0xE0,
  MS_CELL_INT64,
  MS_CELL_UINT64,
  MS_CELL_DOUBLE,
  MS_CELL_FLOAT,
  MS_CELL_NULL,
  MS_CELL_FALSE,
  MS_CELL_TRUE,
  MS_CELL_SHORT_STRING, // a byte for its size, then its bytes
  MS_CELL_STRING,       // a uint32 for its size, then its bytes
  MS_CELL_BASE64,       // the same, of a field that is stored as base64
  MS_CELL_NODE,         // its number
  MS_CELL_VECTOR,       // the address of a layout, then a number's cell for each of its keys
  MS_CELL_ABSENT,       // a field that is left out
  MS_CELL_WITHHELD,     // one that `write_if` kept back, for a diff
  MS_CELL_ERROR,        // the capture failed here
  // The rest are no values.
  MS_CELL_GAP, // other rows, of this uint32 of bytes; 0 if the capture failed among them
  MS_CELL_KEY, // before a key's cell, which its value's cell follows
  // A byte of ms_marker, then its value's cell. With MS_MARKERS, that is a table whose members join
  // the node's own. A row may start with some of these and an end.
  MS_CELL_MARKER,
  MS_CELL_END,
} ms_cell_tag;

enum {
  MS_KEY_PADDING = 32
}; // readable bytes after a name, so that short ones copy at a fixed size

// What the objects of a type have in common. It must outlive the snapshots that point at it.
typedef struct {
  ms_span name;
  ms_span quoted_name; // padded, as are the keys
  const ms_span *keys; // each field's `"name":`
  uint32_t count;
  bool written;    // its data comes from a `write` function
  bool is_native;  // it lies in a struct, whose lists a diff cannot patch
  bool needs_data; // an object cannot exist before its data is read, so no loop may lead to it
  bool acyclic;    // no loop may pass through it
} ms_layout;

typedef enum {
  MS_FORM_PENDING,     // it has no row yet
  MS_FORM_ERROR,       // the capture failed on it
  MS_FORM_UNCONVERTED, // nothing says how to store it
  MS_FORM_TABLE,       // an ms_table_head; the items; then the other members, in the order met
  MS_FORM_FIELDS,      // a cell for each key of the layout
  MS_FORM_VALUE,   // one cell: what `write` gave or, with no layout, what a placeholder stands for
  MS_FORM_PROMISE, // no row: a reference to an object that another place must store
  // A uint32 for the scene, an id or null, and a component's key or null.
  MS_FORM_REFERENCE,
  // A uint32 for the scene. For each object its id, a table of further members or null, a node and
  // an ordinal for each component, and an end. Then an end, and a table of the other members.
  MS_FORM_SCENE,
} ms_form;

enum {
  MS_NODE_TAGGED = 1 << 0,    // its place does not tell its type
  MS_NODE_UNTRACKED = 1 << 1, // it is printed wherever it is met, and never gets an id
  MS_NODE_SHARED = 1 << 2,    // it was met more than once; set on the node that is the identity
  MS_NODE_LIST = 1 << 3,      // it is a list even while it is empty
  MS_NODE_DATA = 1 << 4,      // plain data, whose markers and escapes are spelt out already
  MS_NODE_BOUND = 1 << 5,     // a value type in the host's own form
  MS_NODE_DECLARED = 1 << 6,  // its place is a `ref`, `list` or `map` field
  MS_NODE_EXPLICIT = 1 << 7,  // its items must tell their kinds, as another place does not
  MS_NODE_BRACED = 1 << 8,    // its value is an object, whose `$type` must not pass for this one's
  MS_NODE_MARKED = 1 << 9,    // its row starts with markers
  MS_NODE_MAP = 1 << 10,      // it is no list, whatever its keys
  // Its row ends with an end and a uint32: a table's length, or a count of the ms_field_note that
  // follow.
  MS_NODE_NOTED = 1 << 11,
  MS_NODE_ABRIDGED = 1 << 12,  // a `$resource` with a proof, which `$names` has if it is shared
  MS_NODE_CONTINUED = 1 << 13, // the string of its one marker goes on with the snapshot's `sequel`
};

// Has the marker MS_MARKER_NIL or MS_MARKER_NUMERIC list a field.
typedef struct {
  uint32_t field, marker;
} ms_field_note;

// An object that places of different kinds hold has a node for each, and one identity. The node
// that comes first in the text is printed, and the others become references to it.
typedef struct {
  const ms_layout *layout; // NULL for a plain table
  uint32_t row;            // where it starts in `cells`
  uint32_t identity;       // the first node of the same object
  uint32_t live_id;        // where the live object is kept
  uint16_t flags;
  uint8_t form;
} ms_node;

// Tables that are made alike have the same keys in the same order, which a shape holds once.
typedef struct {
  uint32_t items; // the values of the keys from 1 on
  uint32_t shape; // counted from 1; it has the keys of the members that come with none
  uint32_t keyed; // the members that come with their key
} ms_table_head;

typedef struct {
  uint32_t keys; // where their strings start in `cells`
  uint32_t count;
  bool data; // of tables with MS_NODE_DATA
} ms_shape;

// Zero it before use. The root is the first cell, and the last is MS_CELL_ERROR and some padding.
typedef struct {
  ms_buffer cells;
  ms_buffer nodes;
  ms_buffer shapes;
  ms_span sequel;  // needs no escapes, and is borrowed, since it is too long to copy at each save
  uint32_t scenes; // they are counted from 1
  bool json;       // plain JSON: no markers, and what is met twice is printed twice
  bool for_diff;   // what cannot be patched is marked
} ms_snapshot;

static inline void ms_snapshot_free(ms_snapshot *snapshot) {
  ms_buffer_free(&snapshot->cells);
  ms_buffer_free(&snapshot->nodes);
  ms_buffer_free(&snapshot->shapes);
}

static inline ms_node *ms_node_at(const ms_snapshot *snapshot, uint32_t number) {
  return MS_ARRAY(ms_node, snapshot->nodes) + number - 1;
}

static inline bool ms_is_captured(const ms_node *node) {
  return node->form != MS_FORM_PENDING && node->form != MS_FORM_ERROR &&
         node->form != MS_FORM_UNCONVERTED;
}

// Each writes a cell in room that the caller has made, and returns its end.
enum { MS_CELL_ROOM = 1 + sizeof(uint64_t), MS_LONGEST_SHORT_STRING = UINT8_MAX };

MS_INLINE uint8_t *ms_put_cell(uint8_t *out, ms_cell_tag tag, const void *bytes, size_t size) {
  *out = (uint8_t)tag;
  memcpy(out + 1, bytes, size);
  return out + 1 + size;
}

MS_INLINE uint8_t *ms_put_tag(uint8_t *out, ms_cell_tag tag) {
  *out = (uint8_t)tag;
  return out + 1;
}

MS_INLINE uint8_t *ms_put_count(uint8_t *out, ms_cell_tag tag, uint32_t count) {
  return ms_put_cell(out, tag, &count, sizeof count);
}

MS_INLINE uint8_t *ms_put_integer(uint8_t *out, int64_t value) {
  if (value < INT16_MIN || value > INT16_MAX) {
    return ms_put_cell(out, MS_CELL_INT64, &value, sizeof value);
  }
  // With no branch, since the tiles of a map fall on either side at random.
  int16_t narrow = (int16_t)value;
  unsigned wide = (uint64_t)value >= MS_CELL_INT16;
  out[0] = (uint8_t)(((unsigned)value & (wide - 1)) | (MS_CELL_INT16 & (0 - wide)));
  memcpy(out + 1, &narrow, sizeof narrow);
  return out + 1 + wide * sizeof narrow;
}

MS_INLINE uint8_t *ms_put_double(uint8_t *out, double value) {
  return ms_put_cell(out, MS_CELL_DOUBLE, &value, sizeof value);
}

MS_INLINE uint8_t *ms_put_float(uint8_t *out, float value) {
  return ms_put_cell(out, MS_CELL_FLOAT, &value, sizeof value);
}

// Two moves that overlap copy a short text sooner than a call does.
MS_INLINE void ms_copy_text(uint8_t *out, const char *bytes, size_t size) {
  if (size > 16) {
    memcpy(out, bytes, size);
  } else if (size >= 8) {
    memcpy(out, bytes, 8);
    memcpy(out + size - 8, bytes + size - 8, 8);
  } else if (size >= 4) {
    memcpy(out, bytes, 4);
    memcpy(out + size - 4, bytes + size - 4, 4);
  } else if (size) {
    out[0] = (uint8_t)bytes[0];
    out[size / 2] = (uint8_t)bytes[size / 2];
    out[size - 1] = (uint8_t)bytes[size - 1];
  }
}

// Needs room for its bytes too.
MS_INLINE uint8_t *ms_put_string(uint8_t *out, const char *bytes, size_t size) {
  uint8_t brief = (uint8_t)size;
  out = size <= MS_LONGEST_SHORT_STRING ? ms_put_cell(out, MS_CELL_SHORT_STRING, &brief, 1)
                                        : ms_put_count(out, MS_CELL_STRING, (uint32_t)size);
  ms_copy_text(out, bytes, size);
  return out + size;
}

// Each takes the address of a cell's tag.
#define MS_CELL_VALUE(type, cell) (*(type *)memcpy(&(type){0}, (cell) + 1, sizeof(type)))

MS_INLINE ms_span ms_cell_string(const uint8_t *cell) {
  if (*cell == MS_CELL_SHORT_STRING) return (ms_span){(const char *)cell + 2, cell[1]};
  return (ms_span){(const char *)cell + 1 + sizeof(uint32_t), MS_CELL_VALUE(uint32_t, cell)};
}

MS_INLINE const ms_layout *ms_cell_layout(const uint8_t *cell) {
  return MS_CELL_VALUE(const void *, cell);
}

// For any cell but a vector.
MS_INLINE const uint8_t *ms_skip_simple_cell(const uint8_t *cell) {
  static const uint8_t sizes[UINT8_MAX + 1] = {
      [MS_CELL_INT16] = 2,  [MS_CELL_INT64] = 8, [MS_CELL_UINT64] = 8,
      [MS_CELL_DOUBLE] = 8, [MS_CELL_FLOAT] = 4, [MS_CELL_NODE] = 4,
  };
  if (*cell == MS_CELL_SHORT_STRING) return cell + 2 + cell[1];
  if (*cell != MS_CELL_STRING && *cell != MS_CELL_BASE64) return cell + 1 + sizes[*cell];
  return cell + 1 + sizeof(uint32_t) + MS_CELL_VALUE(uint32_t, cell);
}

MS_INLINE const uint8_t *ms_skip_cell(const uint8_t *cell) {
  if (*cell != MS_CELL_VECTOR) return ms_skip_simple_cell(cell);
  uint32_t count = ms_cell_layout(cell)->count;
  for (cell += 1 + sizeof(void *); count; count--) cell = ms_skip_simple_cell(cell);
  return cell;
}

// The next cell of a row, from the end of the one before it.
MS_INLINE const uint8_t *ms_skip_gaps(const uint8_t *cell) {
  while (*cell == MS_CELL_GAP && MS_CELL_VALUE(uint32_t, cell)) {
    cell += MS_CELL_VALUE(uint32_t, cell);
  }
  return cell;
}

#endif
