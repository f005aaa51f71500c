#include "bind/apply/data.h"

#include "bind/apply/context.h"
#include "bind/apply/keys.h"
#include "bind/apply/lengths.h"
#include "bind/apply/records.h"
#include "bind/apply/scalars.h"
#include "bind/apply/stored.h"
#include "bind/apply/tables.h"
#include "core/utf8.h"

// A table that lies deeper, or behind a `$ref`, is filled from a list and not by recursion.
enum { MAX_LEVELS = 16 };

typedef struct {
  ms_json_node *node;
  uint32_t table;
} unfilled;

typedef struct {
  msl_load *load;
  msl_data_form form;
  int levels;
} builder;

static void push_value(builder *task, ms_json_node *node);

MS_INLINE void push_member(builder *task, ms_json_node *node) {
  node->kind < MS_JSON_ARRAY ? msl_push_leaf(task->load, node) : push_value(task, node);
}

// Each fills the table on top of the stack.
static void fill_items(builder *task, ms_json_node *array) {
  msl_load *load = task->load;
  const ms_json_node *end = array + array->span;
  int table = lua_gettop(load->job.L);
  int64_t position = 1;
  for (ms_json_node *item = ms_first_item(array); item < end; item = ms_json_skip(item)) {
    item = msl_set_leaf_items(load, table, item, end, &position);
    if (item == end) break;
    push_value(task, item);
    msl_rawseti(load->job.L, table, position++);
  }
}

static void fill_pairs(builder *task, ms_json_node *pairs) {
  for (ms_json_node *pair = pairs + 1; pair < pairs + pairs->span; pair = ms_json_skip(pair)) {
    msl_check_pair(task->load, pair);
    push_member(task, pair + 1);
    msl_check_key(task->load, pair);
    push_member(task, ms_json_skip(pair + 1));
    lua_rawset(task->load->job.L, -3);
  }
}

// An instance that was stored before its class was declared gets `$type` in place of `$meta`, if
// the survey has found it to be old. Returns whether it is one.
MS_OUT_OF_LINE bool name_raw_class(msl_load *load, const ms_json_node *node, ms_json_node *meta) {
  if (!(node->notes & MSL_NOTE_SURVEYED) || !ms_resource_of(meta)) return false;
  const msl_kind *kind = msl_raw_class_named(load, ms_resource_of(meta)).kind;
  if (!kind || !kind->plan || kind->plan->version == 1) return false;
  lua_pushlstring(load->job.L, kind->plan->name.bytes, kind->plan->name.size);
  lua_setfield(load->job.L, -2, "$type");
  return true;
}

static void fill(builder *task, ms_json_node *node) {
  msl_load *load = task->load;
  if (node->kind == MS_JSON_ARRAY) {
    fill_items(task, node);
    return;
  }
  for (ms_json_node *key = node + 1; key < node + node->span; key = ms_json_skip(key + 1)) {
    ms_marker marker = ms_marker_at(key);
    if (marker == MS_MARKER_META && name_raw_class(load, node, key + 1)) continue;
    if (marker == MS_MARKERS || ms_marker_rules[marker].in_data) {
      msl_push_plain_key(load, key);
      // A diff leaves out the other places of a shared table, so plain data would forget its id.
      if (marker == MS_MARKER_DIFF && node->flags & MS_INDEX_HAS_ID) {
        lua_pushliteral(load->job.L, "shared");
      } else {
        push_member(task, key + 1);
      }
      lua_rawset(load->job.L, -3);
    } else if (marker == MS_MARKER_ITEMS) {
      fill_items(task, key + 1);
    } else if (marker == MS_MARKER_PAIRS) {
      fill_pairs(task, key + 1);
    }
  }
  msl_settle_length(load, ms_find_marker(node, MS_MARKER_LENGTH), lua_gettop(load->job.L), false);
}

static void push_empty(const builder *task, ms_json_node *node) {
  lua_State *L = task->load->job.L;
  if (node->kind == MS_JSON_OBJECT) {
    const ms_json_node *items =
        task->form == MSL_AS_JSON ? NULL : ms_find_marker(node, MS_MARKER_ITEMS);
    const ms_json_node *pairs =
        task->form == MSL_AS_JSON ? NULL : ms_find_marker(node, MS_MARKER_PAIRS);
    const ms_json_node *length = pairs ? ms_find_marker(node, MS_MARKER_LENGTH) : NULL;
    lua_createtable(
        L, msl_array_size(task->load, length, items ? items->count : 0),
        (int)(node->count + (pairs && pairs->kind == MS_JSON_ARRAY ? pairs->count : 0)));
    return;
  }
  lua_createtable(L, (int)ms_count_items(node), 0);
  if (ms_count_items(node)) return;
  msl_push_constant(&task->load->job, MSL_LIST_MARK);
  lua_setmetatable(L, -2);
}

// Valid text has the marker only in a list or map of `bytes`, where a bare string would be taken
// for base64. Plain data is to be written again, so there it keeps the marker.
static bool push_binary(msl_load *load, const ms_json_node *encoded) {
  const ms_buffer *bytes = &load->bytes;
  ms_error error;
  if (!encoded || encoded->kind != MS_JSON_STRING || !msl_decode_base64(load, encoded, &error))
    return false;
  if (!bytes->size || ms_utf8_is_valid(bytes->data, bytes->size)) return false;
  lua_pushlstring(load->job.L, bytes->data, bytes->size);
  return true;
}

// False, with nothing pushed, if the node stands for a table that does not exist yet.
MS_OUT_OF_LINE bool push_known(const builder *task, ms_json_node *node) {
  msl_load *load = task->load;
  const msl_record *record = msl_record_of(load, node);
  if (node->flags & MS_INDEX_FAULTY) msl_check_markers(load, node, true);
  if (record && record->view) {
    msl_push_kept(&load->job, record->view);
    return true;
  }
  if (node->count != 1) return false;
  if (ms_find_marker(node, MS_MARKER_NUMBER)) return msl_read_real(load, NULL, node) == MSL_PUSHED;
  return push_binary(load, ms_find_marker(node, MS_MARKER_BYTES));
}

// A table that is new, on top of the stack.
MS_OUT_OF_LINE void remember(const builder *task, ms_json_node *node) {
  msl_load *load = task->load;
  uint32_t view = msl_keep(&load->job, -1);
  msl_need_record(load, node)->view = view;
  if (task->form != MSL_AS_DATA) msl_note_node(load, lua_gettop(load->job.L), node);
}

static void push_value(builder *task, ms_json_node *node) {
  msl_load *load = task->load;
  ms_json_node *own = node;
  if (task->form != MSL_AS_JSON && (node->flags || node->notes)) {
    own = msl_follow(load, node);
    if (push_known(task, own)) return;
  }
  push_empty(task, own);
  if (task->form >= MSL_AS_VIEW || own->flags & MS_INDEX_HAS_ID) remember(task, own);
  if (own != node || task->levels == MAX_LEVELS) {
    unfilled later = {own, msl_keep(&load->job, -1)};
    *(unfilled *)msl_append(&load->job, &load->unfilled, sizeof later) = later;
    return;
  }
  task->levels++;
  fill(task, own);
  task->levels--;
}

static void push_whole(msl_load *load, ms_json_node *node, msl_data_form form) {
  builder task = {load, form, 0};
  size_t mark = load->unfilled.size;
  if (!lua_checkstack(load->job.L, 2 * MAX_LEVELS + MSL_SLOTS_PER_LEVEL))
    msl_raise_memory(&load->job);
  push_member(&task, node);
  while (load->unfilled.size > mark) {
    load->unfilled.size -= sizeof(unfilled);
    unfilled next = MS_ARRAY(unfilled, load->unfilled)[MS_COUNT(unfilled, load->unfilled)];
    msl_push_kept(&load->job, next.table);
    fill(&task, next.node);
    lua_pop(load->job.L, 1);
  }
}

void msl_push_members_as_data(msl_load *load, ms_json_node *object, ms_json_node *first) {
  lua_State *L = load->job.L;
  lua_createtable(L, 0, (int)(object->count - (first - object) / 2));
  for (ms_json_node *key = first; key < ms_json_skip(object); key = ms_json_skip(key + 1)) {
    msl_push_plain_key(load, key);
    key[1].kind < MS_JSON_ARRAY ? msl_push_leaf(load, key + 1)
                                : push_whole(load, key + 1, MSL_AS_DATA);
    lua_rawset(L, -3);
  }
}

void msl_push_data_as(msl_load *load, ms_json_node *node, msl_data_form form) {
  if (form != MSL_AS_PREVIEW) {
    push_whole(load, node, form);
    return;
  }
  bool strict = load->manner.strict;
  size_t warnings = load->warnings.size;
  load->manner.strict = false;
  push_whole(load, node, form);
  load->manner.strict = strict;
  if (load->warnings.size == warnings) return;
  load->warnings.size = warnings;
  // What has been rounded must not be taken for the data later.
  for (ms_json_node *inner = node; inner < ms_json_skip(node); inner++) {
    msl_record *record = inner->kind >= MS_JSON_ARRAY ? msl_record_of(load, inner) : NULL;
    if (record) record->view = 0;
  }
}
