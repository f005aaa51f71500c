// Finding things on the tape: markers, members, and what a `$ref` stands for.
#ifndef MSL_APPLY_STORED_H
#define MSL_APPLY_STORED_H

#include "bind/apply/state.h"

void msl_read_markers(msl_load *load, msl_stored *stored);

static inline void msl_locate(msl_load *load, ms_json_node *node, msl_stored *stored) {
  *stored = (msl_stored){node, .naming = MS_MARKERS, .shared = node->flags & MS_INDEX_HAS_ID};
  if (MS_UNLIKELY(node->flags & MS_JSON_MARKED)) msl_read_markers(load, stored);
}

// Fails if an object that the index has flagged has a fault that matters to this kind of reading.
void msl_check_markers(msl_load *load, ms_json_node *object, bool as_data);

static inline bool msl_has_marker(const msl_stored *stored, ms_marker marker) {
  return stored->present >> marker & 1U;
}

static inline ms_json_node *msl_marker_of(const msl_stored *stored, ms_marker marker) {
  return msl_has_marker(stored, marker) ? ms_find_marker(stored->node, marker) : NULL;
}

static inline ms_value_origin msl_origin_of(const msl_stored *stored) {
  return stored->naming == MS_MARKERS ? MS_FROM_FILE : ms_marker_rules[stored->naming].origin;
}

// What the node leads to if it is a `$ref`, else the node itself.
static inline ms_json_node *msl_follow(const msl_load *load, ms_json_node *node) {
  if (!(node->flags & MS_INDEX_REFERENCE)) return node;
  return ms_json_root(&load->tape) + ms_referent(&load->index, node)->node;
}

// The value itself, inside the wrapper of a flattened graph.
ms_json_node *msl_root_of(msl_load *load, bool as_data);

// Fails on the markers that a plain table would lose without a word.
void msl_check_plain_markers(msl_load *load, const msl_stored *stored);

// Whether it is a table's contents, and not a marker that stands for another value.
bool msl_is_table(const msl_stored *stored);

// Of a member that is there twice, the last counts.
ms_json_node *msl_member_named(const msl_load *load, ms_json_node *object, msl_text name);

// Pushes a table with room for just what the node holds.
void msl_push_sized(msl_load *load, const msl_stored *stored);

#endif
