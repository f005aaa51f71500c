#include "bind/apply/unknown.h"

#include <stdlib.h>

#include "bind/apply/data.h"
#include "bind/apply/names.h"
#include "bind/apply/values.h"

static bool was_removed(const msl_load *load, const msl_plan *plan, const ms_json_node *key) {
  if (!plan->removed) return false;
  msl_push_constant(&load->job, plan->removed);
  msl_push_text(load, key);
  bool removed = msl_rawget(load->job.L, -2) != LUA_TNIL;
  lua_pop(load->job.L, 2);
  return removed;
}

static void keep_member(msl_load *load, const msl_plan *plan, ms_json_node *key, int object,
                        bool in_patches) {
  lua_State *L = load->job.L;
  load->fuel -= MSL_FUEL_OF_A_CALL;
  msl_push_plan_hook(load, MSL_HOOK_KEEP_MEMBER, plan);
  lua_pushvalue(L, object);
  key ? msl_push_text(load, key) : lua_pushnil(L);
  msl_push_data(load, key ? key + 1 : NULL);
  lua_pushboolean(L, in_patches);
  lua_call(L, 6, 0);
  load->keeps_unknown_data |= key != NULL;
}

// A struct within a struct has a new handle at each read, so no save would find what it keeps.
static bool may_be_a_view(const msl_load *load, int object) {
  const msl_handle *handle = msl_to_handle(load->job.L, object);
  return !lua_istable(load->job.L, object) && (load->manner.consumers || (handle && handle->depth));
}

void msl_leave_unread(msl_load *load, const msl_plan *plan, ms_json_node *key, int object,
                      bool in_patches) {
  if (!in_patches && was_removed(load, plan, key)) return;
  if (load->manner.unknown == MSL_UNKNOWN_FAIL)
    msl_fail_at(load, MS_FIELD_MAP_FAILED, key + 1, "nothing in %s reads this", plan->expected);
  if (load->manner.unknown == MSL_UNKNOWN_KEEP && object) {
    keep_member(load, plan, key, object, in_patches);
  }
  if (load->manner.unknown != MSL_UNKNOWN_KEEP || !object || may_be_a_view(load, object)) {
    *(uint32_t *)msl_append(&load->job, &load->ignored, sizeof(uint32_t)) = key[1].offset;
  }
}

// A key that is there twice is not unknown, though only its last value is read.
static bool is_read(const msl_load *load, const msl_plan *plan, const ms_json_node *key,
                    size_t first) {
  for (size_t i = 0; i < plan->count; i++) {
    if (MS_ARRAY(msl_member_place, load->members)[first + i].node == key + 1 ||
        msl_key_is(load, key, plan->fields[i].stored))
      return true;
  }
  return false;
}

void msl_leave_strays(msl_load *load, const msl_plan *plan, ms_json_node *node, size_t first,
                      int object) {
  for (ms_json_node *key = node + 1; key < node + node->span; key = ms_json_skip(key + 1)) {
    ms_marker marker = ms_marker_at(key);
    bool holds_members = marker == MS_MARKER_ITEMS || marker == MS_MARKER_PAIRS;
    if (holds_members || (marker == MS_MARKERS && !is_read(load, plan, key, first)))
      msl_leave_unread(load, plan, key, holds_members ? 0 : object, false);
  }
}

static void keep_removals(msl_load *load, const msl_plan *plan, const msl_stored *diff,
                          int object) {
  ms_json_node *removed = msl_marker_of(diff, MS_MARKER_REMOVED);
  if (removed) keep_member(load, plan, removed - 1, object, false);
  ms_json_node *patches = msl_marker_of(diff, MS_MARKER_PATCHES);
  removed = patches ? msl_member_named(load, patches, MSL_TEXT("$removed")) : NULL;
  if (removed) keep_member(load, plan, removed - 1, object, true);
}

void msl_renew_kept(msl_load *load, const msl_plan *plan, const msl_stored *stored, int object) {
  bool has_kept = load->has_kept && msl_has_kept_members(&load->job, object);
  if (has_kept && msl_has_marker(stored, MS_MARKER_DIFF)) {
    keep_removals(load, plan, stored, object);
  } else if (has_kept && !plan->part) {
    keep_member(load, plan, NULL, object, false);
  }
  ms_json_node *version = msl_marker_of(stored, MS_MARKER_VERSION);
  if (version && version->kind == MS_JSON_OBJECT && load->manner.unknown == MSL_UNKNOWN_KEEP)
    keep_member(load, plan, version - 1, object, false);
}

// Whether an instance has nothing that a later save must look at again: no marker but its `$type`.
static bool is_self_contained(const ms_json_node *node) {
  if (node->kind != MS_JSON_OBJECT || node->flags != MS_JSON_MARKED ||
      ms_marker_at(node + 1) != MS_MARKER_TYPE || (node->count > 1 && msl_is_marker(node + 3)))
    return false;
  for (const ms_json_node *inner = node + 1; inner < node + node->span; inner++) {
    if (inner->kind >= MS_JSON_ARRAY && inner->flags) return false;
  }
  return true;
}

typedef struct {
  ms_json_node *node;
  uint32_t placeholder; // its number among the kept values
} msl_added_members;

bool msl_push_stand_in(msl_load *load, ms_json_node *node, bool is_reference, int live) {
  lua_State *L = load->job.L;
  if (load->manner.unknown != MSL_UNKNOWN_KEEP) return false;
  load->fuel -= MSL_FUEL_OF_A_CALL;
  msl_push_session_hook(&load->job, MSL_HOOK_STAND_IN);
  // It shares nothing, so nothing has to find its data again.
  bool stands_alone =
      is_self_contained(node) && !(node->notes & MSL_NOTE_RECORDED) && !load->manner.for_converter;
  stands_alone ? msl_push_data_as(load, node, MSL_AS_DATA) : msl_push_data(load, node);
  lua_pushboolean(L, is_reference);
  msl_push_or_nil(L, live);
  lua_pushboolean(L, stands_alone);
  lua_call(L, 5, 1);
  bool made = !lua_isnil(L, -1);
  lua_pop(L, !made);
  load->keeps_unknown_data |= made;
  if (made && node->kind == MS_JSON_OBJECT && ms_find_marker(node, MS_MARKER_ADDED)) {
    msl_added_members added = {node, msl_keep(&load->job, lua_gettop(L))};
    *(msl_added_members *)msl_append(&load->job, &load->added, sizeof added) = added;
  }
  return made;
}

static void fill_placeholder(msl_load *load, msl_added_members added) {
  lua_State *L = load->job.L;
  ms_json_node *list = ms_find_marker(added.node, MS_MARKER_ADDED);
  if (list->flags & MS_INDEX_REFERENCE) list = msl_follow(load, list);
  if (list->kind != MS_JSON_ARRAY) return;
  int top = lua_gettop(L);
  for (ms_json_node *name = list + 1; name < list + list->span; name = ms_json_skip(name)) {
    if (name->kind != MS_JSON_STRING) continue;
    msl_text key = {ms_json_string(&load->tape, name), name->size};
    ms_json_node *member = msl_member_named(load, added.node, key);
    if (member && !msl_is_marker(member - 1) &&
        msl_run_now(load, msl_read(load, NULL, member, 0)) == MSL_PUSHED) {
      msl_push_kept(&load->job, added.placeholder);
      msl_push_text(load, name);
      lua_pushvalue(L, top + 1);
      lua_rawset(L, -3);
    }
    lua_settop(L, top);
  }
}

// The list grows if those members hold placeholders.
void msl_fill_placeholders(msl_load *load) {
  for (size_t i = 0; i < MS_COUNT(msl_added_members, load->added); i++)
    fill_placeholder(load, MS_ARRAY(msl_added_members, load->added)[i]);
}

static bool is_unfilled_anchor(msl_load *load, ms_json_node *node, const ms_json_node *key) {
  const msl_record *record = msl_record_of(load, node);
  if (ms_marker_at(key) != MS_MARKER_ANCHOR || !record || !record->view || record->value)
    return false;
  load->offset = node->offset;
  return msl_has_anchor(load, key + 1);
}

void msl_fill_kept_anchors(msl_load *load) {
  ms_json_node *root = ms_json_root(&load->tape);
  for (size_t i = 0; load->keeps_unknown_data && i < MS_COUNT(ms_name, load->index.names); i++) {
    ms_name name = MS_ARRAY(ms_name, load->index.names)[i];
    if (!is_unfilled_anchor(load, root + name.object, root + name.key)) continue;
    if (msl_run_now(load, msl_read(load, NULL, root + name.object, 0)) == MSL_PUSHED)
      lua_pop(load->job.L, 1);
  }
}

void msl_link_unknown_data(msl_load *load) {
  lua_State *L = load->job.L;
  if (!load->keeps_unknown_data) return;
  lua_newtable(L);
  for (size_t i = 0; i < MS_COUNT(msl_record, load->records); i++) {
    const msl_record *record = MS_ARRAY(msl_record, load->records) + i;
    if (!record->view || !record->value) continue;
    msl_push_kept(&load->job, record->view);
    msl_push_kept(&load->job, record->value);
    lua_rawset(L, -3);
  }
  lua_setfield(L, MSL_SESSION, "made_of_data");
}

static int compare_offsets(const void *a, const void *b) {
  uint32_t left = *(const uint32_t *)a;
  uint32_t right = *(const uint32_t *)b;
  return (left > right) - (left < right);
}

// In the order of the text, so that finding all their paths takes one pass over it.
void msl_place_ignored(msl_load *load) {
  size_t count = MS_COUNT(uint32_t, load->ignored);
  if (count) qsort(load->ignored.data, count, sizeof(uint32_t), compare_offsets);
  for (size_t i = 0; i < count; i++) {
    msl_place place;
    msl_find_place(&load->scanner, MS_ARRAY(uint32_t, load->ignored)[i], false, &place);
    msl_push_session_hook(&load->job, MSL_HOOK_IGNORE);
    lua_pushstring(load->job.L, place.path);
    lua_call(load->job.L, 2, 0);
  }
}
