// A capture copies live values into a snapshot. It is the only part of a save that touches Lua.
//
// To *meet* an object is to give it a node and queue it; to *visit* it is to fill in its row.
// Arguments named `index` or `object` are absolute stack positions, and the stack is left as found.
#ifndef MSL_CAPTURE_STATE_H
#define MSL_CAPTURE_STATE_H

#include "bind/plan/types.h"
#include "core/address_map.h"
#include "core/format/marker.h"

// What an object inherits from the one in which it is met.
typedef struct {
  uint32_t parent; // that one, among the seen objects
  int policy;      // that of the nearest open class
  uint8_t mode;    // a msl_mode
  uint8_t fresh;   // for how many more levels it counts as what a getter or `write` just gave
  uint8_t nested;  // the objects above it that a load cannot put off
  uint8_t values;  // the value types above it, since the last object that is none
} msl_setting;

// An object as it was met in one kind of place. They are counted from 1.
typedef struct {
  const void *address;
  msl_kind *kind; // NULL if nothing is declared
  msl_setting setting;
  uint32_t node;
  uint32_t next; // another whose address has the same slot in the map
  uint8_t type;  // its Lua type
  bool visited : 1;
  bool waited : 1; // it is not visited until it is `due`, when all the scenes are known
  bool due : 1;
  bool planned : 1;   // its node has its layout already
  bool has_twins : 1; // it was also met in another kind of place
  bool sliced : 1;    // it is stored as a base of its type
  bool repeated : 1;  // it is printed more than once
  bool flat : 1;      // visiting it met no other object
} msl_seen;

// The shapes that tables have had, by the addresses of their keys.
typedef struct {
  ms_buffer known;
  ms_buffer addresses;
  uint32_t *buckets;
} msl_shapes;

typedef struct {
  msl_job job;
  ms_snapshot snapshot;
  msl_setting setting; // of what is met now
  ms_buffer seen;
  ms_address_map addresses; // leads to the last seen object in each slot
  ms_buffer queue;          // of seen objects
  ms_buffer waiting;        // those that may belong to a scene that the save has yet to reach
  ms_buffer awaited;        // those whose `on_serialized` is due, and where the queue goes on
  ms_buffer fingerprints;
  ms_buffer misspellings;
  ms_buffer field_notes; // of the objects being captured
  ms_buffer components;  // of the scene objects being captured
  msl_shapes shapes;
  uint32_t kept_seen; // the first so many are safe from the collector
  uint32_t era;       // changes whenever Lua code may have run
  uint32_t meetings;
  size_t string_bytes;
  int holder;       // where on the stack the object is whose getter or `write` last ran, or 0
  bool hurrying;    // visiting what one of those gave
  bool checking;    // only the first meeting with an object is stored, which has the shortest path
  bool has_kept;    // some object has members that a load kept, which are to be stored
  bool has_twins;   // some seen object does
  bool has_acyclic; // some object allows no loops
  bool has_data_needs;     // some object cannot exist before its data is read
  bool has_shared;         // some object was met twice
  bool has_written_values; // of value types that have `write`
  bool may_not_print;      // only formatting can tell whether the save succeeds
  const msl_plan *part;    // the patch whose fields are being captured, if any
} msl_capture;

#define msl_fail_capture(capture, ...)                                                             \
  msl_fail(&(capture)->job, MS_SERIALIZATION_FAILED, 0, __VA_ARGS__)

_Noreturn void msl_fail_kind(msl_capture *capture, const char *expected, int index);

static inline msl_seen *msl_seen_at(const msl_capture *capture, uint32_t number) {
  return MS_ARRAY(msl_seen, capture->seen) + number - 1;
}

static inline ms_node *msl_node(const msl_capture *capture, uint32_t number) {
  return ms_node_at(&capture->snapshot, number);
}

static inline bool msl_is_root(const msl_capture *capture, uint32_t seen) {
  return msl_seen_at(capture, seen)->node == 1;
}

static inline msl_plan *msl_plan_of_node(const ms_node *node) {
  return (msl_plan *)(void *)((char *)node->layout - offsetof(msl_plan, stored));
}

MS_INLINE uint32_t msl_add_node(msl_capture *capture, const msl_plan *plan, unsigned flags) {
  ms_node *node = msl_append(&capture->job, &capture->snapshot.nodes, sizeof *node);
  uint32_t number = (uint32_t)MS_COUNT(ms_node, capture->snapshot.nodes);
  *node = (ms_node){plan ? &plan->stored : NULL, .identity = number, .flags = (uint16_t)flags};
  return number;
}

void msl_grow_cells(msl_capture *capture, size_t size);
void msl_count_string(msl_capture *capture, size_t size); // refuses one that is past the limit

// Room for `size` bytes of cells, to be ended with msl_end_cells.
MS_INLINE uint8_t *msl_cells(msl_capture *capture, size_t size) {
  ms_buffer *cells = &capture->snapshot.cells;
  if (MS_UNLIKELY(cells->capacity - cells->size < size)) msl_grow_cells(capture, size);
  return (uint8_t *)cells->data + cells->size;
}

MS_INLINE void msl_end_cells(msl_capture *capture, const uint8_t *end) {
  capture->snapshot.cells.size = (size_t)(end - (uint8_t *)capture->snapshot.cells.data);
}

#define msl_put(capture, put, ...)                                                                 \
  msl_end_cells(capture, put(msl_cells(capture, MS_CELL_ROOM), __VA_ARGS__))

// The row starts at the end of the cells, unless it has begun with markers, which this ends.
MS_INLINE void msl_begin_row(msl_capture *capture, uint32_t number, ms_form form) {
  ms_node *node = msl_node(capture, number);
  node->form = (uint8_t)form;
  if (MS_UNLIKELY(node->flags & MS_NODE_MARKED)) {
    msl_put(capture, ms_put_tag, MS_CELL_END);
  } else {
    node->row = (uint32_t)capture->snapshot.cells.size;
  }
}

MS_INLINE void msl_put_bytes(msl_capture *capture, const void *bytes, size_t size) {
  msl_end_cells(capture, (uint8_t *)memcpy(msl_cells(capture, size), bytes, size) + size);
}

MS_INLINE void msl_put_text(msl_capture *capture, const char *bytes, size_t size) {
  if (MS_UNLIKELY(size > MS_LONGEST_SHORT_STRING)) msl_count_string(capture, size);
  msl_end_cells(capture, ms_put_string(msl_cells(capture, MS_CELL_ROOM + size), bytes, size));
}

// A Lua with one type of number writes all whole ones as integers, but for a negative zero.
MS_INLINE uint8_t *msl_put_real(uint8_t *out, double value) {
  if (MSL_HAS_INTEGERS || !(value > -0x1p63 && value < 0x1p63)) return ms_put_double(out, value);
  int64_t whole = (int64_t)value;
  double again = (double)whole;
  return memcmp(&again, &value, sizeof value) == 0 ? ms_put_integer(out, whole) // NOLINT
                                                   : ms_put_double(out, value);
}

// False, with nothing put, for a table or another object.
MS_INLINE bool msl_put_scalar(msl_capture *capture, const msl_item *item) {
  switch (item->type) {
  case MSL_ITEM_FALSE: msl_put(capture, ms_put_tag, MS_CELL_FALSE); return true;
  case MSL_ITEM_TRUE: msl_put(capture, ms_put_tag, MS_CELL_TRUE); return true;
  case MSL_ITEM_INTEGER: msl_put(capture, ms_put_integer, item->integer); return true;
  case MSL_ITEM_REAL: msl_put(capture, msl_put_real, item->real); return true;
  case MSL_ITEM_STRING: msl_put_text(capture, item->bytes, item->size); return true;
  default: return false;
  }
}

// Begins the node's row, if need be, with a marker whose value is the next cell.
void msl_put_marker(msl_capture *capture, uint32_t node, ms_marker marker);

// Ends the node's row as MS_NODE_NOTED says.
void msl_put_note(msl_capture *capture, uint32_t node, size_t count);

// Rows that are put between these two calls interrupt the one that is under way.
size_t msl_open_gap(msl_capture *capture);
void msl_close_gap(msl_capture *capture, size_t gap);

#endif
