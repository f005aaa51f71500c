#include "bind/apply/tables.h"

#include "bind/apply/contents.h"
#include "bind/apply/data.h"
#include "bind/apply/errors.h"
#include "bind/apply/fill_rule.h"
#include "bind/apply/keys.h"
#include "bind/apply/lengths.h"
#include "bind/apply/refill.h"
#include "bind/apply/scalars.h"
#include "bind/apply/values.h"

enum { MOST_LEAVES_AT_ONCE = 1024 };

// ---- New tables with nothing to them but their contents

// The second pass goes on with it by the long way, for which an instance needs its plan.
MS_OUT_OF_LINE void leave_new_table(msl_load *load, const msl_frame *frame) {
  ms_json_node *node = frame->stored.node;
  const ms_json_node *type = ms_find_marker(node, MS_MARKER_TYPE);
  msl_remember(load, node, frame->first);
  if (type) msl_record_of(load, node)->plan = msl_word_of(load, type)->plan;
}

static msl_result step_new_table(msl_load *load, msl_frame *frame, msl_result result) {
  msl_contents into = {.table = frame->first};
  result = msl_fill_contents(load, frame, &into, result);
  if (result != MSL_NOTHING) return result;
  if (frame->scouting) leave_new_table(load, frame);
  return msl_end_frame(load, frame);
}

// Pushes the metatable that the object's first member stands for, if that is all there is to do.
MS_INLINE bool push_known_metatable(msl_load *load, const ms_json_node *object) {
  const ms_json_node *key = object + 1;
  if (load->manner.policy || (key->notes != MS_MARKER_TYPE + 1 && key->notes != MS_MARKER_META + 1))
    return false;
  const ms_json_node *next = ms_json_skip((ms_json_node *)key + 1);
  if (object->count > 1 && msl_is_marker(next)) return false;
  if (key->notes == MS_MARKER_TYPE + 1) {
    const msl_word *type = msl_word_of(load, key + 1);
    if (!type || !type->is_plain_class) return false;
    msl_push_constant(&load->job, type->plan->metatable);
    return true;
  }
  bool is_named = key[1].flags == MS_JSON_MARKED && key[2].notes == MS_MARKER_RESOURCE + 1;
  const msl_word *name = is_named ? msl_word_of(load, key + 3) : NULL;
  if (!name || !name->is_metatable || name->raw_class.kind || name->raw_class.has_callback)
    return false;
  msl_push_kept(&load->job, name->resource);
  return true;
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

bool msl_read_usual_table(msl_load *load, ms_json_node *node, msl_result *result) {
  lua_State *L = load->job.L;
  bool marked = node->flags == MS_JSON_MARKED;
  if ((node->flags && !marked) || node->notes & MSL_NOTE_RECORDED || load->manner.for_converter ||
      (marked && !push_known_metatable(load, node)))
    return false;
  bool list = node->kind == MS_JSON_ARRAY;
  uint32_t count = node->count - marked;
  if (list && !count) msl_push_constant(&load->job, MSL_LIST_MARK);
  lua_createtable(L, list ? (int)count : 0, list ? 0 : (int)count);
  if (marked || (list && !count)) {
    lua_insert(L, -2);
    lua_setmetatable(L, -2);
  }
  ms_json_node *first = marked ? ms_json_skip(node + 2) : node + 1;
  msl_cursor_mark cursor = {first, node + node->span, 1, list ? MSL_ITEMS : MSL_MEMBERS};
  if (count <= MOST_LEAVES_AT_ONCE) fill_with_leaves(load, &cursor);
  if (cursor.at == cursor.end) {
    *result = MSL_PUSHED;
    return true;
  }
  msl_stored stored = {node, .naming = MS_MARKERS};
  msl_frame *frame = msl_begin_frame(load, step_new_table, &stored, lua_gettop(L));
  frame->cursor = cursor;
  *result = MSL_BEGUN;
  return true;
}

// ---- Any other table

// The frame's values. Where the table was live, or is a patched copy, its new members are read into
// CONTENTS first. Otherwise that is the table itself.
enum { TABLE, CONTENTS, LIVE };

typedef struct {
  bool refills, merges;
  bool has_live;
} table_frame;

msl_raw_class msl_raw_class_of(msl_load *load, const msl_stored *stored) {
  const ms_json_node *node = msl_marker_of(stored, MS_MARKER_META);
  msl_raw_class class = {0};
  if (!node || node->flags != MS_JSON_MARKED || node[1].notes != MS_MARKER_RESOURCE + 1)
    return class;
  msl_word *name = msl_word_of(load, node + 2);
  if (name && name->is_class_known) return name->raw_class;
  lua_State *L = load->job.L;
  msl_need_stack(&load->job);
  msl_push_session_hook(&load->job, MSL_HOOK_RAW_CLASS);
  msl_push_text(load, node + 2);
  load->offset = node->offset;
  lua_call(L, 2, 2);
  class = (msl_raw_class){msl_to_kind(&load->job, lua_gettop(L) - 1), lua_toboolean(L, -1)};
  lua_pop(L, 2);
  if (name) {
    name->is_class_known = true;
    name->raw_class = class;
  }
  return class;
}

// Pops what `$meta` gave, and makes it the metatable of the contents.
static void take_metatable(msl_load *load, const ms_json_node *node, int contents) {
  lua_State *L = load->job.L;
  if (!lua_istable(L, -1)) {
    if (!lua_isnil(L, -1)) msl_mismatch(load, node, "a metatable");
    lua_pop(L, 1);
    return;
  }
  lua_pushliteral(L, "__gc");
  if (msl_rawget(L, -2) != LUA_TNIL)
    msl_fail_at(load, MS_FIELD_MAP_FAILED, node, "a file cannot give a table a finalizer");
  lua_pop(L, 1);
  msl_word *name = node->flags == MS_JSON_MARKED && node[1].notes == MS_MARKER_RESOURCE + 1
                       ? msl_word_of(load, node + 2)
                       : NULL;
  if (name) name->is_metatable = name->resource != 0;
  lua_setmetatable(L, contents);
}

// The metatable comes first, so that a setter which a cycle leads to finds the table's methods.
static msl_result read_metatable(msl_load *load, msl_frame *frame, msl_result result) {
  ms_json_node *node = msl_marker_of(&frame->stored, MS_MARKER_META);
  if (node && result == MSL_NOTHING) result = msl_read(load, NULL, node, 0);
  if (node && !msl_is_result(result)) return result;
  if (result == MSL_LEFT) msl_leave_frame(load, frame);
  if (node && result == MSL_PUSHED) take_metatable(load, node, frame->first + CONTENTS);
  if (node) msl_raw_class_of(load, &frame->stored); // before the short cut is taken for its like
  msl_start_contents(frame);
  return MSL_NOTHING;
}

// Pushes a set of the keys that a diff removes.
static void push_removed_keys(msl_load *load, ms_json_node *removed) {
  msl_push_constant(&load->job, MSL_HOOK_REMOVED_KEYS);
  msl_push_data(load, removed);
  lua_call(load->job.L, 1, 1);
}

static void refill_table(msl_load *load, const msl_frame *frame) {
  lua_State *L = load->job.L;
  bool merges = MSL_OWN(const table_frame, frame)->merges;
  int table = frame->first + TABLE;
  int contents = frame->first + CONTENTS;
  ms_json_node *removed = msl_marker_of(&frame->stored, MS_MARKER_REMOVED);
  load->offset = frame->stored.node->offset;
  if (removed) push_removed_keys(load, removed);
  msl_refill(load, table, contents, removed ? lua_gettop(L) : merges ? 0 : table);
  if (!merges &&
      !msl_settle_length(load, msl_marker_of(&frame->stored, MS_MARKER_LENGTH), table, true)) {
    lua_pushliteral(L, "this table has holes, and `#` no longer gives what it gave at the save");
    msl_warn(load, MS_FIELD_MAP_FAILED, frame->stored.node);
  }
  // `[]` and `{}` each survive being loaded into a table.
  const void *list_mark = load->job.runner->list_mark;
  const void *old = msl_metatable_of(L, table);
  const void *new = msl_metatable_of(L, contents);
  if ((new &&new != list_mark) || (!merges && (!old || old == list_mark))) {
    if (!lua_getmetatable(L, contents)) lua_pushnil(L);
    msl_replace_metatable(load, table);
  }
}

static msl_result step_table(msl_load *load, msl_frame *frame, msl_result result) {
  const table_frame *own = MSL_OWN(const table_frame, frame);
  if (frame->cursor.stage == 0) result = read_metatable(load, frame, result);
  if (frame->cursor.stage == 0) return result;
  msl_contents into = {frame->first + CONTENTS, own->has_live ? frame->first + LIVE : 0,
                       frame->kind ? frame->kind->of : NULL, false};
  result = msl_fill_contents(load, frame, &into, result);
  if (result != MSL_NOTHING) return result;
  if (own->refills && msl_is_building(load)) msl_leave_frame(load, frame);
  if (frame->scouting) {
    msl_remember(load, frame->stored.node, frame->first + TABLE);
    uint32_t contents = msl_keep(&load->job, frame->first + CONTENTS);
    msl_record_of(load, frame->stored.node)->contents = contents;
  } else if (own->refills) {
    refill_table(load, frame);
  }
  if (!frame->scouting && msl_raw_class_of(load, &frame->stored).has_callback) {
    msl_push_session_hook(&load->job, MSL_HOOK_RAW_LOADED);
    lua_pushvalue(load->job.L, frame->first + TABLE);
    lua_call(load->job.L, 2, 0);
  }
  return msl_end_frame(load, frame);
}

// lua-cjson writes an empty list as {}, and some write an empty map as [].
static bool suits(const msl_kind *kind, const msl_stored *stored) {
  const ms_json_node *node = stored->node;
  if (!msl_is_table(stored)) return false;
  uint32_t members = node->count - msl_has_marker(stored, MS_MARKER_ID) -
                     msl_has_marker(stored, MS_MARKER_DIFF) -
                     msl_has_marker(stored, MS_MARKER_META);
  // A list that has a metatable is an object in the file, and so a diff patches it item by item.
  if (msl_has_marker(stored, MS_MARKER_DIFF))
    members -= msl_has_marker(stored, MS_MARKER_PAIRS) + msl_has_marker(stored, MS_MARKER_REMOVED);
  if (members == 0 || (kind->id == MSL_KIND_LIST) == (node->kind == MS_JSON_ARRAY)) return true;
  // Where nothing is declared, a list that has a metatable or a diff, and a map of 1 to n, differ.
  if (kind->id == MSL_KIND_MAP) return node->kind == MS_JSON_ARRAY && stored->referred;
  return members == 1 && msl_has_marker(stored, MS_MARKER_ITEMS);
}

// A table that was first reached where nothing declared what it holds is filled again, to check it.
// But if it was also written there, its items are not in the encoding of their kind.
static bool needs_typed_reading(const msl_kind *kind, const msl_record *record) {
  if (!kind || record->typed || record->progress == MSL_FILLING) return false;
  while (kind->of) kind = kind->of;
  return !(record->untyped && (kind->id == MSL_KIND_BYTES || kind->id == MSL_KIND_CODED));
}

// Pushes the frame's TABLE and CONTENTS. False if a diff has nothing to patch.
static bool push_tables(msl_load *load, msl_kind *kind, const msl_stored *stored, int live,
                        table_frame *own) {
  lua_State *L = load->job.L;
  const msl_record *unfinished = msl_unfinished_record(load, stored->node);
  msl_treatment treatment = msl_treat(load, NULL, stored, live);
  if (treatment == MSL_NO_TARGET) return false;
  own->merges = msl_merges(load, stored, treatment);
  own->refills = treatment != MSL_REPLACE;
  if (treatment == MSL_FILL) {
    lua_pushvalue(L, live);
  } else if (unfinished && unfinished->value) {
    msl_push_kept(&load->job, unfinished->value);
  } else {
    msl_push_empty(load, kind, stored);
  }
  if (treatment == MSL_PATCH_COPY) {
    msl_copy_members(L, live, lua_gettop(L));
    if (lua_getmetatable(L, live)) lua_setmetatable(L, -2);
  }
  if (!own->refills) {
    lua_pushvalue(L, -1);
  } else if (unfinished && unfinished->contents) {
    msl_push_kept(&load->job, unfinished->contents);
  } else {
    msl_push_empty(load, kind, stored);
  }
  return true;
}

msl_result msl_read_table(msl_load *load, msl_kind *kind, const msl_stored *stored, int live) {
  lua_State *L = load->job.L;
  ms_json_node *node = stored->node;
  const msl_record *record = stored->own_data ? NULL : msl_record_of(load, node);
  const msl_record *made = record && !stored->in_place ? msl_made_record(load, node) : NULL;
  // A shared table is patched once, at its own place, whatever the other places declare.
  if (made && msl_has_marker(stored, MS_MARKER_DIFF)) kind = NULL;
  if (kind && !suits(kind, stored)) return msl_mismatch(load, node, kind->expected);
  if (made && !needs_typed_reading(kind, made)) return msl_push_made(load, made);
  if (made && made->progress == MSL_UNFINISHED) return MSL_LEFT;
  if (record && record->progress == MSL_FILLING && !made) return msl_wait_for(load, node);
  if (stored->present) msl_check_plain_markers(load, stored);
  int first = lua_gettop(L) + 1;
  table_frame own = {0};
  if (made) {
    msl_push_kept(&load->job, msl_record_of(load, node)->value);
    if (!lua_istable(L, -1)) return MSL_PUSHED;
    lua_pushvalue(L, -1);
  } else if (!push_tables(load, kind, stored, live, &own)) {
    return msl_lacks_base(load, node);
  }
  own.has_live = own.refills || (kind && msl_table_or_none(L, live));
  if (own.has_live) lua_pushvalue(L, own.refills ? first : live);
  msl_frame *frame = msl_begin_frame(load, step_table, stored, first);
  *MSL_OWN(table_frame, frame) = own;
  frame->kind = kind;
  msl_share_object(load, frame);
  if (!frame->recorded) return MSL_BEGUN;
  msl_record *shared = msl_record_of(load, node);
  shared->typed |= kind != NULL;
  shared->untyped |= !kind && !stored->referred;
  return MSL_BEGUN;
}
