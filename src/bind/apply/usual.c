#include "bind/apply/usual.h"

#include "bind/apply/contents.h"
#include "bind/apply/keys.h"
#include "bind/apply/objects.h"
#include "bind/apply/scalars.h"
#include "bind/apply/tables.h"

enum { MOST_LEAVES_AT_ONCE = 1024, MOST_NODES_AT_ONCE = 128 };

// ---- Which files may promise

static bool only_holds_members(const msl_plan *plan) {
  return plan && plan->form == MSL_PLAN_OPEN &&
         !(plan->read || plan->create || plan->filtered || plan->skip || plan->policy ||
           plan->patches || plan->component || plan->value);
}

bool msl_has_only_tables(msl_load *load) {
  const ms_index *index = &load->index;
  if (!index->shared.size || index->has_unnumbered_words) return false;
  for (ms_marker_set left = index->markers; left; left &= left - 1) {
    int marker = ms_trailing_zeros(left);
    if (marker == MS_MARKERS || !ms_marker_rules[marker].inert) return false;
  }
  for (size_t i = 0; i < MS_COUNT(ms_word, index->words); i++) {
    const ms_word *word = MS_ARRAY(ms_word, index->words) + i;
    ms_json_node *name = ms_json_root(&load->tape) + word->node;
    msl_stored typed = {name, name, .naming = MS_MARKERS};
    load->offset = name->offset;
    if (word->is_type &&
        !only_holds_members(msl_plan_of_stored(load, NULL, &typed, &(int){0}, true)))
      return false;
    if (word->is_metatable && msl_raw_class_named(load, name).kind) return false;
  }
  return true;
}

// ---- Making a table

// What follows a usual table's markers, and the class that they name, if any.
typedef struct {
  ms_json_node *first;
  uint32_t count;
  const msl_word *class;
  bool is_declared;
} shape;

MS_INLINE bool find_class(const msl_load *load, const ms_json_node *key, shape *found) {
  found->is_declared = key->notes == MS_MARKER_TYPE + 1;
  const ms_json_node *name = found->is_declared                 ? key + 1
                             : key->notes == MS_MARKER_META + 1 ? ms_resource_of(key + 1)
                                                                : NULL;
  const msl_word *word = found->class = name ? msl_word_of(load, name) : NULL;
  if (!word || load->manner.policy) return false;
  if (found->is_declared) return word->is_plain_class;
  return word->is_metatable && !word->raw_class.kind && !word->raw_class.has_callback;
}

// False unless the instance goes on with the current version of its class.
MS_INLINE bool skip_version(shape *found) {
  const ms_json_node *key = found->first;
  if (!found->count || key->notes != MS_MARKER_VERSION + 1 || key[1].kind != MS_JSON_INTEGER ||
      key[1].integer != found->class->plan->version)
    return false;
  found->first += 2;
  found->count--;
  return true;
}

// False unless the node is a usual table. One that has an id is usual only where tables may be
// promised, since nothing then asks how far it has been filled.
MS_INLINE bool find_shape(const msl_load *load, ms_json_node *node, shape *found) {
  *found = (shape){node + 1, node->count, NULL, false};
  if (!node->flags) return true;
  if (node->flags & ~(MS_JSON_MARKED | (load->may_promise ? MS_INDEX_HAS_ID : 0))) return false;
  if (node->flags & MS_INDEX_HAS_ID) {
    if (!ms_starts_with_id(node)) return false;
    found->first = node->kind == MS_JSON_OBJECT ? node + 3 : ms_first_item(node);
    found->count--;
  }
  if (node->kind == MS_JSON_ARRAY || !found->count || !msl_is_marker(found->first)) return true;
  if (!find_class(load, found->first, found)) return false;
  found->first = ms_json_skip(found->first + 1);
  found->count--;
  if (found->is_declared && found->class->plan->version != 1 && !skip_version(found)) return false;
  return !found->count || !msl_is_marker(found->first);
}

MS_INLINE void push_table(msl_load *load, const ms_json_node *node, const shape *its) {
  lua_State *L = load->job.L;
  bool list = node->kind == MS_JSON_ARRAY;
  lua_createtable(L, list ? (int)its->count : 0, list ? 0 : (int)its->count);
  if (list ? its->count != 0 : !its->class) return;
  if (list) {
    msl_push_constant(&load->job, MSL_LIST_MARK);
  } else if (its->is_declared) {
    msl_push_constant(&load->job, its->class->plan->metatable);
  } else {
    msl_push_kept(&load->job, its->class->resource);
  }
  lua_setmetatable(L, -2);
}

// ---- Filling it

// The second pass goes on with it by the long way, for which an instance needs its plan.
MS_OUT_OF_LINE void leave_table(msl_load *load, const msl_frame *frame) {
  ms_json_node *node = frame->stored.node;
  const ms_json_node *type = ms_find_marker(node, MS_MARKER_TYPE);
  msl_remember(load, node, frame->first);
  if (type) msl_record_of(load, node)->plan = msl_word_of(load, type)->plan;
}

static msl_result step_table(msl_load *load, msl_frame *frame, msl_result result) {
  msl_contents into = {.table = frame->first};
  result = msl_fill_contents(load, frame, &into, result);
  if (result != MSL_NOTHING) return result;
  if (frame->scouting) leave_table(load, frame);
  return msl_end_frame(load, frame);
}

// Gives the table on top of the stack the scalars that the node starts with. Most tables then need
// no frame.
MS_INLINE void fill_with_leaves(msl_load *load, msl_cursor_mark *cursor) {
  lua_State *L = load->job.L;
  ms_json_node *at = cursor->at;
  if (cursor->stage == MSL_ITEMS) {
    at = msl_set_leaf_items(load, lua_gettop(L), at, cursor->end, &cursor->position);
  } else {
    for (; at < cursor->end && at[1].kind < MS_JSON_ARRAY; at += 2) {
      msl_push_plain_key(load, at);
      msl_push_leaf(load, at + 1);
      lua_rawset(L, -3);
    }
    load->fuel -= at - cursor->at;
  }
  cursor->at = at;
}

// Whether the nodes are few, and have no marker and no record.
MS_INLINE bool are_few_and_plain(const ms_json_node *at, const ms_json_node *end) {
  if (end - at > MOST_NODES_AT_ONCE) return false;
  while (at < end && !((at->flags & ~MS_JSON_ESCAPED) | at->notes)) at++;
  return at == end;
}

// Gives such nodes to the table on top of the stack. A `position` of 0 means that they are members.
static void fill_at_once(msl_load *load, ms_json_node *at, const ms_json_node *end,
                         int64_t position) {
  lua_State *L = load->job.L;
  for (; at < end; at = ms_json_skip(at)) {
    if (!position) msl_push_plain_key(load, at++);
    if (at->kind < MS_JSON_ARRAY) {
      msl_push_leaf(load, at);
    } else {
      push_table(load, at, &(shape){.count = at->count});
      if (at->count) fill_at_once(load, at + 1, at + at->span, at->kind == MS_JSON_ARRAY);
    }
    position ? msl_rawseti(L, -2, position++) : lua_rawset(L, -3);
  }
}

MS_INLINE msl_result fill_table(msl_load *load, ms_json_node *node, const shape *its) {
  msl_cursor_mark cursor = {its->first, node + node->span, 1,
                            node->kind == MS_JSON_ARRAY ? MSL_ITEMS : MSL_MEMBERS};
  if (its->count <= MOST_LEAVES_AT_ONCE) fill_with_leaves(load, &cursor);
  if (cursor.at == cursor.end) return MSL_PUSHED;
  if (are_few_and_plain(cursor.at, cursor.end) &&
      lua_checkstack(load->job.L, (int)(cursor.end - cursor.at) + MSL_SLOTS_PER_LEVEL)) {
    load->fuel -= cursor.end - cursor.at;
    fill_at_once(load, cursor.at, cursor.end, cursor.stage == MSL_ITEMS ? cursor.position : 0);
    return MSL_PUSHED;
  }
  msl_stored stored = {node, .naming = MS_MARKERS};
  msl_begin_frame(load, step_table, &stored, lua_gettop(load->job.L))->cursor = cursor;
  return MSL_BEGUN;
}

// ---- Shared tables

// What a `$ref` leads to lies anywhere. But a text that is read in order tells which comes next.
static void fetch_later_referent(msl_load *load) {
  enum { AHEAD = 2 };
  const ms_buffer *references = &load->index.references;
  if (++load->references_read + AHEAD >= MS_COUNT(uint32_t, *references)) return;
  ms_json_node *later = ms_node_in(&load->tape, references, load->references_read + AHEAD);
  if (!(later->flags & MS_INDEX_REFERENCE)) return;
  const msl_record *record = msl_referent_record(load, later);
  ms_prefetch(record ? (uintptr_t)record : (uintptr_t)msl_follow(load, later), 2 * MS_CACHE_LINE);
}

MS_OUT_OF_LINE bool read_reference(msl_load *load, ms_json_node *reference, msl_result *result) {
  if (load->may_promise) fetch_later_referent(load);
  const msl_record *record = msl_referent_record(load, reference);
  if (record && msl_is_made(load, record)) {
    *result = msl_push_made(load, record);
    return true;
  }
  ms_json_node *node = msl_follow(load, reference);
  shape its;
  if (record || !load->may_promise || !find_shape(load, node, &its)) return false;
  push_table(load, node, &its);
  msl_remember(load, node, -1)->progress = MSL_PROMISED;
  *result = MSL_PUSHED;
  return true;
}

MS_OUT_OF_LINE bool push_shared_table(msl_load *load, ms_json_node *node, const shape *its) {
  msl_record *record = msl_record_of(load, node);
  if (!record) {
    push_table(load, node, its);
    msl_remember(load, node, -1);
    return true;
  }
  if (record->progress != MSL_PROMISED) return false;
  record->progress = MSL_WHOLE;
  msl_push_kept(&load->job, record->value);
  return true;
}

bool msl_read_usual(msl_load *load, ms_json_node *node, msl_result *result) {
  if (node->flags & MS_INDEX_REFERENCE) return read_reference(load, node, result);
  shape its;
  if (load->manner.for_converter || !find_shape(load, node, &its)) return false;
  if (!(node->flags & MS_INDEX_HAS_ID || node->notes & MSL_NOTE_RECORDED)) {
    push_table(load, node, &its);
  } else if (!push_shared_table(load, node, &its)) {
    return false;
  }
  *result = fill_table(load, node, &its);
  return true;
}
