// The index of a stored text: what its markers say, found in one pass over the marked objects.
//
// It checks each marker, joins each `$ref` to its object, makes each `$name` a `$resource`, counts
// each object's places, and lists the types and the names. So a load knows what it will need before
// it makes anything. It uses no Lua, and can be made on any thread.
//
// A malformed marker only flags its object, since a load passes over members that nothing reads.
#ifndef MS_INDEX_H
#define MS_INDEX_H

#include "core/format/marker.h"
#include "core/word.h"

// The flags that the index adds to the tape's arrays and objects.
enum {
  MS_INDEX_FAULTY = MS_JSON_FIRST_FREE_FLAG, // ms_index_fault says what is wrong with its markers
  MS_INDEX_REFERENCE = MS_INDEX_FAULTY << 1, // a `$ref` that leads to an object
  MS_INDEX_HAS_ID = MS_INDEX_FAULTY << 2,    // in an array, the id is the first element
  MS_INDEX_ONE_PLACE = MS_INDEX_FAULTY << 3, // an entry of `$deep` that exactly one `$ref` leads to
};

// The `notes` of a marked object's key: its ms_marker plus 1, or one of these.
enum { MS_KEY_ORDINARY, MS_KEY_ESCAPED = MS_MARKERS + 1, MS_KEY_UNKNOWN };

// An array or object that has an id.
typedef struct {
  int64_t id;
  ms_marker_set markers;
  uint32_t node, type; // positions on the tape; `type` is that of its type's name, or 0
  uint32_t references;
  uint32_t notes; // zero, and left for the index's user
} ms_shared;

// A distinct string among the values of `$type` and of the markers that name. The `notes` of each
// such value is the word's number from 1, or 0 once there are too many words to number.
typedef struct {
  uint64_t tail; // its last eight bytes, which are the whole of most words
  uint32_t size;
  uint32_t node;              // the first that has it
  bool is_type, is_metatable; // some `$type`, or some `$meta`, names it
} ms_word;

// A marker that names something of the program's, as positions on the tape.
typedef struct {
  uint32_t object, key;
} ms_name;

// Zero it before use.
typedef struct {
  ms_marker_set markers; // all that the text has
  bool has_unnumbered_words;
  ms_buffer shared;     // of ms_shared, by id
  ms_buffer references; // of uint32_t: the position of each `$ref` on the tape
  ms_buffer words;
  ms_buffer names; // of ms_name
  ms_buffer word_slots;
} ms_index;

// Fails if two values have one id, or if memory runs out. It leaves its findings on the tape, which
// can therefore be indexed only once.
bool ms_index_tape(ms_index *index, ms_json_tape *tape, ms_error *error);
void ms_index_free(ms_index *index);

// What is wrong with a faulty object, and at which of its keys. A dangling `$ref` has no `reason`.
typedef struct {
  const ms_json_node *key; // NULL if nothing is wrong
  const char *reason;
} ms_fault;

// With `as_data`, the markers that plain data keeps, and unknown ones, are ordinary members.
ms_fault ms_index_fault(const ms_json_tape *tape, ms_json_node *object, bool as_data);

// For a node with MS_INDEX_HAS_ID. May be NULL if it is faulty.
ms_shared *ms_shared_of(const ms_index *index, ms_json_node *node);

// What a node with MS_INDEX_REFERENCE leads to.
static inline const ms_shared *ms_referent(const ms_index *index, const ms_json_node *reference) {
  return MS_ARRAY(const ms_shared, index->shared) + reference[2].integer;
}

// The node at one of a list of positions that is gone through in order. A large tape has left the
// processor's cache since it was parsed, so a later one is fetched meanwhile.
MS_INLINE ms_json_node *ms_node_in(const ms_json_tape *tape, const ms_buffer *list, size_t at) {
  enum { LOOKAHEAD = 12 };
  const uint32_t *positions = MS_ARRAY(const uint32_t, *list);
  if (at + LOOKAHEAD < MS_COUNT(uint32_t, *list))
    ms_prefetch((uintptr_t)(ms_json_root(tape) + positions[at + LOOKAHEAD]), 2 * MS_CACHE_LINE);
  return ms_json_root(tape) + positions[at];
}

// MS_MARKERS unless the key, of a marked object, is a marker.
static inline ms_marker ms_marker_at(const ms_json_node *key) {
  return (unsigned)key->notes - 1 < MS_MARKERS ? (ms_marker)(key->notes - 1) : MS_MARKERS;
}

// The end of the keys that may start with `$`.
static inline bool ms_ends_markers(const ms_json_node *object, const ms_json_node *key) {
  return key == object + object->span || (!key->notes && !(object->flags & MS_JSON_MIXED));
}

// The value of a marker, or NULL.
static inline ms_json_node *ms_find_marker(ms_json_node *object, ms_marker marker) {
  if (!(object->flags & MS_JSON_MARKED)) return NULL;
  for (ms_json_node *key = object + 1; !ms_ends_markers(object, key); key = ms_json_skip(key + 1)) {
    if (key->notes == marker + 1) return key + 1;
  }
  return NULL;
}

// The name, if the node is a sound `$resource`, or NULL.
static inline const ms_json_node *ms_resource_of(const ms_json_node *node) {
  return node->flags == MS_JSON_MARKED && node[1].notes == MS_MARKER_RESOURCE + 1 ? node + 2 : NULL;
}

// Elsewhere in a large object, an id would take long to find.
static inline bool ms_starts_with_id(const ms_json_node *node) {
  return (node->flags & (MS_INDEX_HAS_ID | MS_INDEX_FAULTY)) == MS_INDEX_HAS_ID &&
         (node->kind == MS_JSON_ARRAY || node[1].notes == MS_MARKER_ID + 1);
}

static inline ms_json_node *ms_first_item(ms_json_node *array) {
  return array->flags & MS_INDEX_HAS_ID ? ms_json_skip(array + 1) : array + 1;
}

static inline uint32_t ms_count_items(const ms_json_node *array) {
  return array->count - (array->flags & MS_INDEX_HAS_ID ? 1 : 0);
}

#endif
