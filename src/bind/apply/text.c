// A migration works on plain data, and the load on a tape. So each old instance becomes plain data,
// Lua migrates it, and its new text takes the place of the old. But a step may change whatever it
// can reach. So if an instance shares a table with the rest of the file, the whole file is printed
// anew.
#include "bind/apply/text.h"

#include "bind/apply/data.h"
#include "bind/apply/keys.h"
#include "bind/apply/names.h"
#include "bind/apply/records.h"
#include "bind/apply/survey.h"
#include "bind/apply/versions.h"
#include "bind/scene/folding.h"
#include "bind/vm/result.h"
#include "core/number.h"

void msl_start_tape(msl_load *load, size_t from) {
  size_t size = MS_COUNT(ms_word, load->index.words) * sizeof(msl_word);
  load->scanner = (ms_json_place){
      .text = load->tape.text, .from = from, .markers = load->job.mode != MSL_MODE_JSON};
  if (load->job.error.code != MS_OK) msl_raise(&load->job);
  load->offset = ms_json_root(&load->tape)->offset;
  if (size) memset(msl_append(&load->job, &load->words, size), 0, size);
  msl_start_keys(load);
}

void msl_parse(msl_load *load, msl_text text, size_t from, bool relaxed) {
  const msl_runner *runner = load->job.runner;
  ms_json_options options = {runner->max_bytes, runner->max_depth, relaxed};
  from = from < text.size ? from : text.size;
  load->job.error.code = MS_OK;
  if (ms_json_parse(&load->tape, text.bytes, text.size, from, &options, &load->job.error) &&
      load->job.mode != MSL_MODE_JSON)
    ms_index_tape(&load->index, &load->tape, &load->job.error);
  msl_start_tape(load, from);
}

void msl_free_text(msl_load *load) {
  ms_json_place_free(&load->scanner);
  load->scanner = (ms_json_place){0};
  ms_json_tape_free(&load->tape);
  ms_index_free(&load->index);
  ms_buffer_free(&load->rewritten);
  ms_buffer_free(&load->words);
  ms_buffer_free(&load->keys);
  ms_buffer_free(&load->records);
  ms_buffer_free(&load->record_slots);
  load->last_cached_key = 0;
}

// ---- A text apart from the load's

typedef struct {
  ms_json_tape tape;
  ms_index index;
  ms_buffer places, outdated, extents, spliced;
} workspace;

// Where an old instance lies in the text. Plain data has no id, and a *bare* instance goes to Lua
// with no marker at all, so its new text starts with a copy of the old up to `head`.
typedef struct {
  uint32_t from, to;
  uint32_t id;   // the offset of its digits, or 0
  uint32_t head; // the offset of the key after its id and its type; 0 unless it is bare
} extent;

static int free_workspace(lua_State *L) {
  workspace *own = lua_touserdata(L, 1);
  ms_json_tape_free(&own->tape);
  ms_index_free(&own->index);
  ms_buffer_free(&own->places);
  ms_buffer_free(&own->outdated);
  ms_buffer_free(&own->extents);
  ms_buffer_free(&own->spliced);
  return 0;
}

static workspace *push_workspace(lua_State *L) {
  return msl_push_owner(L, sizeof(workspace), "moonstow.workspace", free_workspace);
}

// For a text that we have just printed, so that only memory can be lacking.
static void index_own_text(lua_State *L, workspace *own, msl_text text) {
  ms_json_options options = {SIZE_MAX, SIZE_MAX, false};
  ms_error error;
  if (!ms_json_parse(&own->tape, text.bytes, text.size, 0, &options, &error) ||
      !ms_index_tape(&own->index, &own->tape, &error))
    luaL_error(L, "%s", error.message);
}

// ---- Migrating

// Where an object ends in a text that has been parsed, and that has no comments.
static size_t end_of_object(const char *text, ms_json_node *object) {
  const ms_json_node *last = object + object->span - 1;
  size_t depth = 0; // of the containers that are open at `last`
  for (ms_json_node *node = object; node < last; depth++) {
    for (node++; ms_json_skip(node) <= last;) node = ms_json_skip(node);
  }
  return ms_json_closer(text, last->offset, depth) + 1;
}

static void append(msl_load *load, ms_buffer *text, const char *bytes, size_t size) {
  if (!ms_buffer_append(text, bytes, size)) msl_raise_memory(&load->job);
}

static void append_instance(msl_load *load, ms_buffer *text, extent old, const msl_plan *plan,
                            msl_text members) {
  if (old.head) {
    char digits[MS_NUMBER_ROOM];
    append(load, text, load->tape.text + old.from, old.head - old.from);
    append(load, text, "\"$version\":", strlen("\"$version\":"));
    append(load, text, digits,
           (size_t)(ms_format_uint64(digits, (uint64_t)plan->version) - digits));
  } else if (old.id) {
    const char *digits = load->tape.text + old.id;
    append(load, text, "{\"$id\":", strlen("{\"$id\":"));
    append(load, text, digits, strspn(digits, "-0123456789"));
  }
  bool is_open = old.head || old.id;
  if (is_open && members.bytes[1] != '}') append(load, text, ",", 1);
  append(load, text, members.bytes + is_open, members.size - is_open);
}

// Makes the file's new text from that of a list of the migrated instances, which is on top of the
// stack. False if the instances have come to share tables, whose ids could clash with the file's.
static bool splice(msl_load *load, workspace *own) {
  msl_text list = msl_to_text(load->job.L, -1);
  index_own_text(load->job.L, own, list);
  ms_json_node *top = ms_json_root(&load->tape);
  ms_json_node *item = ms_json_root(&own->tape) + 1;
  if (own->index.shared.size) return false;
  size_t from = top->offset;
  size_t count = MS_COUNT(extent, own->extents);
  if (!ms_buffer_reserve(&own->spliced, load->tape.size + list.size / 2))
    msl_raise_memory(&load->job);
  for (size_t i = 0; i < count; i++, item = ms_json_skip(item)) {
    extent old = MS_ARRAY(extent, own->extents)[i];
    size_t end = (i + 1 < count ? ms_json_skip(item)->offset : list.size) - 1;
    if (item->kind != MS_JSON_OBJECT) return false;
    append(load, &own->spliced, load->tape.text + from, old.from - from);
    append_instance(load, &own->spliced, old, MS_ARRAY(msl_outdated, own->outdated)[i].plan,
                    (msl_text){list.bytes + item->offset, end - item->offset});
    from = old.to;
  }
  // What follows the value in a slot's file is no part of the text.
  size_t end = load->scanner.from ? end_of_object(load->tape.text, top) : load->tape.size;
  append(load, &own->spliced, load->tape.text + from, end - from);
  return true;
}

// Whether the instance has members, and before those no markers but its id, its type and a version
// that is one number. If so, sets `*first` to the first member, `*version` and `old->head`.
static bool is_bare(msl_outdated instance, extent *old, ms_json_node **first, int64_t *version) {
  ms_json_node *key = instance.node + 1;
  const ms_json_node *end = ms_json_skip(instance.node);
  if (instance.plan->version < 1 || instance.plan->patches ||
      instance.node->flags & (MS_JSON_MIXED | MS_INDEX_FAULTY))
    return false;
  while (key < end && (key->notes == MS_MARKER_ID + 1 || key->notes == MS_MARKER_TYPE + 1))
    key += 2;
  bool has_version =
      key < end && key->notes == MS_MARKER_VERSION + 1 && key[1].kind == MS_JSON_INTEGER;
  *version = has_version ? key[1].integer : 1;
  *first = has_version ? key + 2 : key;
  if (*first == end || (*first)->notes != MS_KEY_ORDINARY) return false;
  old->head = key->offset;
  return true;
}

// Pushes three lists: the instances as plain data, the descriptions of their plans, and the version
// of each that is bare, or false. False if an instance does not stand alone.
static bool push_instances(msl_load *load, workspace *own) {
  enum { LOOKAHEAD = 8 };
  lua_State *L = load->job.L;
  const msl_outdated *all = MS_ARRAY(msl_outdated, own->outdated);
  size_t count = MS_COUNT(msl_outdated, own->outdated);
  for (int list = 0; list < 3; list++) lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    ms_json_node *node = all[i].node;
    if (i + LOOKAHEAD < count) ms_prefetch((uintptr_t)all[i + LOOKAHEAD].node, 3 * MS_CACHE_LINE);
    if (node->kind != MS_JSON_OBJECT || msl_shares_anything(node, true)) return false;
    const ms_json_node *id = ms_find_marker(node, MS_MARKER_ID);
    extent *old = msl_append(&load->job, &own->extents, sizeof *old);
    *old = (extent){node->offset, (uint32_t)end_of_object(load->tape.text, node),
                    id ? id->offset : 0, 0};
    ms_json_node *first = NULL;
    int64_t version = 0;
    if (is_bare(all[i], old, &first, &version)) {
      msl_push_members_as_data(load, node, first);
      msl_pushint64(L, version);
    } else {
      msl_push_data_as(load, node, MSL_AS_DATA);
      if (!lua_istable(L, -1)) return false; // a marker such as `$number`
      lua_pushboolean(L, false);
    }
    msl_rawseti(L, -3, i + 1);
    msl_rawseti(L, -4, i + 1);
    msl_push_constant(&load->job, all[i].plan->source);
    msl_rawseti(L, -3, i + 1);
  }
  return true;
}

// Makes the migrated instance on top of the stack its node's plain data, and pops it.
static void adopt(msl_load *load, msl_outdated instance, bool was_bare) {
  lua_State *L = load->job.L;
  ms_json_node *type = was_bare ? ms_find_marker(instance.node, MS_MARKER_TYPE) : NULL;
  if (type) {
    msl_push_data_as(load, type, MSL_AS_DATA);
    lua_setfield(L, -2, "$type");
  }
  if (was_bare) {
    msl_pushint64(L, instance.plan->version);
    lua_setfield(L, -2, "$version");
  }
  uint32_t view = msl_keep_top(&load->job);
  msl_need_record(load, instance.node)->view = view;
}

// False if the instances cannot be migrated apart from the rest. Where that shows only afterwards,
// the plain data of the whole file will hold the migrated instances.
static bool migrate_apart(msl_load *load, workspace *own) {
  lua_State *L = load->job.L;
  if (!push_instances(load, own)) return false;
  int instances = lua_gettop(L) - 2;
  msl_push_session_hook(&load->job, MSL_HOOK_MIGRATE_INSTANCES);
  for (int list = 0; list < 3; list++) lua_pushvalue(L, instances + list);
  lua_call(L, 4, 1);
  if (splice(load, own)) return true;
  for (size_t i = 0; i < MS_COUNT(msl_outdated, own->outdated); i++) {
    msl_rawgeti(L, instances, (int64_t)i + 1);
    adopt(load, MS_ARRAY(msl_outdated, own->outdated)[i], MS_ARRAY(extent, own->extents)[i].head);
  }
  return false;
}

// Pushes the text that a hook makes of the whole file's plain data.
static void rewrite(msl_load *load, msl_constant hook, const msl_kind *kind) {
  msl_push_session_hook(&load->job, hook);
  msl_push_data_as(load, msl_root_of(load, false), MSL_AS_DATA);
  kind ? msl_push_constant(&load->job, kind->source) : lua_pushnil(load->job.L);
  lua_call(load->job.L, 3, 1);
}

// The load takes over the text, which as a Lua string would set off the collector, and parses it
// into the old tape's memory.
static void take_up(msl_load *load, ms_buffer *text) {
  append(load, text, "", 1);
  ms_buffer nodes = load->tape.nodes;
  load->tape.nodes = (ms_buffer){0};
  msl_free_text(load);
  load->tape.nodes = nodes;
  load->rewritten = *text;
  *text = (ms_buffer){0};
  msl_parse(load, (msl_text){load->rewritten.data, load->rewritten.size - 1}, 0, false);
}

// The same for a copy of the string on top of the stack, which it pops.
static void take_up_string(msl_load *load) {
  msl_text string = msl_to_text(load->job.L, -1);
  ms_buffer *text = msl_push_buffer(load->job.L);
  append(load, text, string.bytes, string.size);
  take_up(load, text);
  lua_pop(load->job.L, 2);
}

// Pushes the text with whole objects, unless the file does not lend itself to folding.
static bool apply_folded(msl_load *load, const msl_kind *kind) {
  lua_State *L = load->job.L;
  int top = lua_gettop(L);
  msl_push_session_hook(&load->job, MSL_HOOK_APPLY_FOLDED);
  kind ? msl_push_constant(&load->job, kind->source) : lua_pushnil(L);
  if (msl_push_folding(L, &load->tape, &load->index, true)) {
    lua_call(L, 4, 1);
    if (lua_toboolean(L, -1)) return true;
  }
  lua_settop(L, top);
  return false;
}

void msl_apply_prefabs(msl_load *load, const msl_kind *kind) {
  load->keeps_digits = true;
  if (!apply_folded(load, kind)) rewrite(load, MSL_HOOK_APPLY_PREFABS, kind);
  load->keeps_digits = false;
  take_up_string(load);
}

void msl_migrate(msl_load *load, msl_kind *kind, bool relaxed) {
  lua_State *L = load->job.L;
  int top = lua_gettop(L);
  workspace *own = push_workspace(L);
  msl_survey(load, kind, msl_root_of(load, false), &own->places, &own->outdated);
  if (own->outdated.size && !relaxed && migrate_apart(load, own)) {
    take_up(load, &own->spliced);
  } else if (own->outdated.size) {
    rewrite(load, MSL_HOOK_MIGRATE_FILE, kind);
    take_up_string(load);
  }
  lua_pushcfunction(L, free_workspace);
  lua_pushvalue(L, top + 1);
  lua_call(L, 1, 0);
  lua_settop(L, top);
}

// ---- For Lua

// native.names_in(text) -> { marker, name, marker, name... }
static int names_in(lua_State *L) {
  luaL_checktype(L, 1, LUA_TSTRING);
  workspace *own = push_workspace(L);
  index_own_text(L, own, msl_to_text(L, 1));
  msl_push_names(L, &own->tape, &own->index);
  return 1;
}

static void set_flag(lua_State *L, const char *name, bool value) {
  lua_pushboolean(L, value);
  lua_setfield(L, -2, name);
}

static void push_markers(lua_State *L) {
  lua_createtable(L, 0, MS_MARKERS);
  for (const ms_marker_rule *rule = ms_marker_rules; rule < ms_marker_rules + MS_MARKERS; rule++) {
    lua_newtable(L);
    set_flag(L, "is_name", rule->origin == MS_FROM_NAME);
    set_flag(L, "whole", rule->whole);
    set_flag(L, "identity", rule->identity);
    set_flag(L, "hidden", rule->hidden);
    lua_setfield(L, -2, rule->name);
  }
}

void msl_open_texts(lua_State *L) {
  lua_pushcfunction(L, names_in);
  lua_setfield(L, -2, "names_in");
  push_markers(L);
  lua_setfield(L, -2, "markers");
}
