#include "bind/apply/tables.h"

#include "bind/apply/contents.h"
#include "bind/apply/data.h"
#include "bind/apply/errors.h"
#include "bind/apply/fill_rule.h"
#include "bind/apply/lengths.h"
#include "bind/apply/refill.h"
#include "bind/apply/values.h"

// The frame's values. Where the table was live, or is a patched copy, its new members are read into
// CONTENTS first. Otherwise that is the table itself.
enum { TABLE, CONTENTS, LIVE };

typedef struct {
  bool refills, merges;
  bool has_live;
} table_frame;

msl_raw_class msl_raw_class_named(msl_load *load, const ms_json_node *name) {
  msl_word *word = msl_word_of(load, name);
  if (word && word->is_class_known) return word->raw_class;
  lua_State *L = load->job.L;
  msl_need_stack(&load->job);
  msl_push_session_hook(&load->job, MSL_HOOK_RAW_CLASS);
  msl_push_text(load, name);
  load->offset = name[-2].offset;
  lua_call(L, 2, 2);
  msl_raw_class class = {msl_to_kind(&load->job, lua_gettop(L) - 1), lua_toboolean(L, -1)};
  lua_pop(L, 2);
  if (word) {
    word->is_class_known = true;
    word->raw_class = class;
  }
  return class;
}

msl_raw_class msl_raw_class_of(msl_load *load, const msl_stored *stored) {
  const ms_json_node *node = msl_marker_of(stored, MS_MARKER_META);
  const ms_json_node *name = node ? ms_resource_of(node) : NULL;
  return name ? msl_raw_class_named(load, name) : (msl_raw_class){0};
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
  msl_word *name = ms_resource_of(node) ? msl_word_of(load, ms_resource_of(node)) : NULL;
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
  // Where nothing is declared, as in plain data, a map of 1 to n is written as a list, and a list
  // that has a metatable or a diff as an object.
  return kind->id == MSL_KIND_MAP || (members == 1 && msl_has_marker(stored, MS_MARKER_ITEMS));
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
