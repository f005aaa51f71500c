#include "bind/apply/stored.h"

#include "bind/apply/lengths.h"

_Noreturn static void fail_at_marker(msl_load *load, const ms_json_node *key, const char *err) {
  msl_push_text(load, key);
  const char *name = msl_describe(load->job.L, -1);
  const char *quoted = strchr(name, '"');
  msl_fail_at(load, MS_PARSE_ERROR, key + 1, "the marker %s %s", quoted ? quoted : "here", err);
}

void msl_check_markers(msl_load *load, ms_json_node *object, bool as_data) {
  ms_fault fault = ms_index_fault(&load->tape, object, as_data);
  if (!fault.key) return;
  if (fault.reason) fail_at_marker(load, fault.key, fault.reason);
  msl_fail_at(load, MS_PARSE_ERROR, object, "a dangling reference: nothing has the id %lld",
              (long long)fault.key[1].integer);
}

MS_INLINE void consider_naming(msl_stored *stored, ms_marker marker) {
  if (ms_marker_rules[marker].origin > msl_origin_of(stored)) stored->naming = (uint8_t)marker;
}

// Every member of a large object may refer back to it, so its markers come from the index.
static void follow_reference(msl_load *load, msl_stored *stored) {
  const ms_shared *shared = ms_referent(&load->index, stored->node);
  ms_json_node *root = ms_json_root(&load->tape);
  stored->node = root + shared->node;
  if (MS_UNLIKELY(stored->node->flags & MS_INDEX_FAULTY))
    msl_check_markers(load, stored->node, false);
  stored->type = shared->type ? root + shared->type : NULL;
  stored->present = shared->markers;
  stored->shared = stored->referred = true;
  for (ms_marker_set rest = shared->markers; rest; rest &= rest - 1)
    consider_naming(stored, (ms_marker)ms_trailing_zeros(rest));
}

void msl_read_markers(msl_load *load, msl_stored *stored) {
  ms_json_node *node = stored->node;
  if (MS_UNLIKELY(node->flags & MS_INDEX_FAULTY)) msl_check_markers(load, node, false);
  if (node->flags & MS_INDEX_REFERENCE) {
    follow_reference(load, stored);
    return;
  }
  for (ms_json_node *key = node + 1; !ms_ends_markers(node, key); key = ms_json_skip(key + 1)) {
    ms_marker marker = ms_marker_at(key);
    if (marker == MS_MARKERS) continue;
    stored->present |= MS_MARKER_BIT(marker);
    if (marker == MS_MARKER_TYPE) stored->type = key + 1;
    consider_naming(stored, marker);
  }
}

ms_json_node *msl_root_of(msl_load *load, bool as_data) {
  ms_json_node *top = ms_json_root(&load->tape);
  if (!(top->flags & MS_JSON_MARKED)) return top;
  if (top->flags & MS_INDEX_FAULTY) msl_check_markers(load, top, as_data);
  ms_json_node *root = ms_find_marker(top, MS_MARKER_ROOT);
  uint32_t beside = ms_find_marker(top, MS_MARKER_DEEP) != NULL;
  beside += ms_find_marker(top, MS_MARKER_NAMES) != NULL;
  if (!root && !beside) return top;
  if (root && beside && top->count == beside + 1) return root;
  msl_fail_at(load, MS_PARSE_ERROR, top,
              "the markers \"$root\" and \"$deep\" or \"$names\" go together, and alone");
}

bool msl_is_table(const msl_stored *stored) {
  for (ms_marker_set rest = stored->present; rest; rest &= rest - 1) {
    if (!ms_marker_rules[ms_trailing_zeros(rest)].in_tables) return false;
  }
  return stored->node->kind >= MS_JSON_ARRAY;
}

void msl_check_plain_markers(msl_load *load, const msl_stored *stored) {
  // A converter may yet say what type it is, through `ctx:get`.
  if (load->manner.for_converter &&
      (msl_has_marker(stored, MS_MARKER_VERSION) || msl_has_marker(stored, MS_MARKER_PATCHES)))
    return;
  for (ms_marker_set rest = stored->present; rest; rest &= rest - 1) {
    ms_marker marker = (ms_marker)ms_trailing_zeros(rest);
    const char *err = ms_marker_rules[marker].stray;
    if (marker == MS_MARKER_REMOVED && !msl_has_marker(stored, MS_MARKER_DIFF))
      err = "needs \"$diff\"";
    if (err) fail_at_marker(load, msl_marker_of(stored, marker) - 1, err);
  }
}

ms_json_node *msl_member_named(const msl_load *load, ms_json_node *object, msl_text name) {
  ms_json_node *found = NULL;
  for (ms_json_node *key = object + 1; key < object + object->span; key = ms_json_skip(key + 1)) {
    if (msl_key_is(load, key, name)) found = key + 1;
  }
  return found;
}

void msl_push_sized(msl_load *load, const msl_stored *stored) {
  const ms_json_node *node = stored->node;
  const ms_json_node *items =
      node->kind == MS_JSON_ARRAY ? node : msl_marker_of(stored, MS_MARKER_ITEMS);
  const ms_json_node *pairs = msl_marker_of(stored, MS_MARKER_PAIRS);
  uint32_t members = items == node ? 0 : node->count + (pairs ? pairs->count : 0);
  for (ms_marker_set rest = stored->present; rest; rest &= rest - 1) members--;
  int size = msl_array_size(load, msl_marker_of(stored, MS_MARKER_LENGTH),
                            items ? ms_count_items(items) : 0);
  lua_createtable(load->job.L, size, (int)members);
}
