// Folds the objects of a scene that are alike into one, so that overrides are worked out once for
// each group of them, and unfolds the result.
//
// The rules for overrides only ask whether a number or a string is the one that a template has
// under the same key. So any other is a *hole*, and objects whose texts differ only in their holes
// and ids are a *group*. The first of a group stays in the text, so that what they all hold still
// has several holders. A *stand-in* replaces the rest, with a token in each hole.
#ifndef MS_FOLD_H
#define MS_FOLD_H

#include "core/index.h"
#include "core/span.h"

// A token is these digits and then its hole's number, as a number or a string. A stand-in's id is
// an object's id, these digits, and its group's number. A text that has them already is not folded.
#define MS_FOLD_MARK "7340912885"
enum { MS_FOLD_MARK_SIZE = sizeof MS_FOLD_MARK - 1, MS_HOLE_DIGITS = 5, MS_GROUP_DIGITS = 9 };

typedef struct {
  uint32_t holes, objects;
  uint32_t first, end; // the folded objects of its scene
} ms_group;

typedef struct {
  uint32_t group;
  uint32_t fields; // where its id is in `starts`, which has its holes next
} ms_folded;

// Set the options, and zero the rest.
typedef struct {
  bool keeps_targets;       // the id in a reference to another object's component is no hole
  bool has_one_number_type; // a whole number loses its ".0", as it would by way of Lua

  ms_buffer groups;  // of ms_group
  ms_buffer objects; // of ms_folded, by scene and then by id
  ms_buffer starts;  // of uint32_t: where each field starts in `fields`, and where the last ends
  ms_buffer fields;
} ms_folding;

// Both fill an empty buffer. They give false if they do not apply or memory runs out, and the
// caller then works on every object.
bool ms_fold(ms_folding *folding, const ms_json_tape *tape, const ms_index *index, ms_buffer *out);

// `text` is compact, is followed by a zero, and has what has become of each stand-in.
bool ms_unfold(const ms_folding *folding, ms_span text, size_t max_bytes, ms_buffer *out);

void ms_folding_free(ms_folding *folding);

// Field 0 is the object's id, without its quotes.
static inline ms_span ms_folded_field(const ms_folding *folding, ms_folded object, uint32_t field) {
  const uint32_t *start = MS_ARRAY(const uint32_t, folding->starts) + object.fields + field;
  return (ms_span){folding->fields.data + start[0], start[1] - start[0]};
}

// ---- For fold.c and unfold.c

// A scalar of an object's text that the others of its group do not share.
typedef struct {
  uint32_t offset, size;
  enum { MS_VARIES_AS_HOLE, MS_VARIES_AS_OWN_ID, MS_VARIES_AS_TABLE_ID } how;
  uint32_t number; // of the hole, or of the table within the object
} ms_variable;

static inline ms_span ms_string_at(const ms_json_tape *tape, const ms_json_node *node) {
  return (ms_span){ms_json_string(tape, node), node->size};
}

static inline int ms_compare_ids(ms_span a, ms_span b) {
  int order = memcmp(a.at, b.at, a.size < b.size ? a.size : b.size);
  return order ? order : (a.size > b.size) - (a.size < b.size);
}

// The length of a number's or a string's text, with its quotes.
uint32_t ms_scalar_size(const ms_json_tape *tape, const ms_json_node *node);

// The value of a node's member `objects` if that is an object with no id, or NULL.
ms_json_node *ms_objects_in(const ms_json_tape *tape, ms_json_node *node);

// The number in a node with MS_INDEX_HAS_ID.
static inline ms_json_node *ms_id_in(ms_json_node *node) {
  return node->kind == MS_JSON_ARRAY ? node + 3 : ms_find_marker(node, MS_MARKER_ID);
}

#endif
