#include "bind/apply/match.h"

#include "bind/apply/frames.h"
#include "bind/apply/keys.h"
#include "bind/apply/names.h"
#include "bind/apply/scalars.h"
#include "bind/apply/scenes.h"

// A shared object has several places, and the game may have pointed some of them elsewhere since.
// So those that have only one choose first, and a place in a list counts for more than a member.
enum { UNSHARED, SHARED_ITEM, SHARED_MEMBER };

typedef struct {
  ms_json_node *node;
  uint32_t live; // kept
} candidate;

void msl_prepare_matching(msl_load *load) {
  lua_State *L = load->job.L;
  // These fill any object that they find at its place.
  bool fills_all =
      load->merge == MSL_MERGE_DEEP || load->index.markers & MS_MARKER_BIT(MS_MARKER_DIFF);
  load->matching.is_wanted = load->index.has_unnumbered_words;
  for (size_t i = 0; i < MS_COUNT(ms_word, load->index.words); i++) {
    const ms_word *word = MS_ARRAY(ms_word, load->index.words) + i;
    if (!word->is_type) continue;
    msl_push_constant(&load->job, MSL_HOOK_USES_LIVE);
    msl_push_text(load, ms_json_root(&load->tape) + word->node);
    lua_call(L, 1, 2);
    bool uses_live = fills_all || lua_toboolean(L, -2);
    load->has_scene |= lua_toboolean(L, -1);
    lua_pop(L, 2);
    MS_ARRAY(msl_word, load->words)[i].uses_live = uses_live;
    load->matching.is_wanted |= uses_live;
  }
}

static bool uses_live(const msl_load *load, const msl_stored *stored) {
  const msl_word *word = stored->type ? msl_word_of(load, stored->type) : NULL;
  return stored->type && (!word || word->uses_live);
}

// Pops a live value.
static void consider(msl_load *load, ms_json_node *node, int round) {
  lua_State *L = load->job.L;
  if (!(node->notes & MSL_NOTE_FINISHED) && msl_is_object(lua_type(L, -1)) &&
      !msl_is_protected(load, lua_gettop(L))) {
    msl_stored stored;
    msl_locate(load, node, &stored);
    ms_buffer *list = &load->matching.rounds[stored.type && stored.shared ? round : UNSHARED];
    candidate next = {node, msl_keep(&load->job, -1)};
    *(candidate *)msl_append(&load->job, list, sizeof next) = next;
  }
  lua_pop(L, 1);
}

static void consider_items(msl_load *load, ms_json_node *array, int live) {
  ms_json_node *item = ms_first_item(array);
  for (int64_t position = 1; item < array + array->span; item = ms_json_skip(item), position++) {
    if (item->kind < MS_JSON_ARRAY) continue;
    msl_rawgeti(load->job.L, live, position);
    consider(load, item, SHARED_ITEM);
  }
}

static void consider_pairs(msl_load *load, ms_json_node *pairs, int live) {
  for (ms_json_node *pair = pairs + 1; pair < pairs + pairs->span; pair = ms_json_skip(pair)) {
    if (pair->kind != MS_JSON_ARRAY || pair->count != 2) continue;
    ms_json_node *value = ms_json_skip(pair + 1);
    if (value->kind < MS_JSON_ARRAY || !msl_push_scalar(load, pair + 1)) continue;
    lua_rawget(load->job.L, live);
    consider(load, value, SHARED_ITEM);
  }
}

static void consider_contents(msl_load *load, const msl_stored *stored, int live) {
  ms_json_node *node = stored->node;
  ms_json_node *items = node->kind == MS_JSON_ARRAY ? node : msl_marker_of(stored, MS_MARKER_ITEMS);
  ms_json_node *pairs = msl_marker_of(stored, MS_MARKER_PAIRS);
  load->fuel -= node->count;
  if (items) consider_items(load, items, live);
  if (pairs) consider_pairs(load, pairs, live);
  if (node->kind != MS_JSON_OBJECT) return;
  for (ms_json_node *key = node + 1; key < node + node->span; key = ms_json_skip(key + 1)) {
    if (key[1].kind < MS_JSON_ARRAY || !msl_push_key(load, key)) continue;
    lua_rawget(load->job.L, live);
    consider(load, key + 1, SHARED_MEMBER);
  }
}

// Returns true for a scene, whose contents go by id and not by place.
static bool claim(msl_load *load, const msl_stored *stored, int live) {
  lua_State *L = load->job.L;
  load->fuel -= MSL_FUEL_OF_A_CALL / 2;
  msl_push_session_hook(&load->job, MSL_HOOK_CLAIM);
  msl_push_text(load, stored->type);
  lua_pushvalue(L, live);
  lua_call(L, 3, 2);
  bool claimed = lua_toboolean(L, -2);
  bool scene = lua_toboolean(L, -1);
  lua_pop(L, 2);
  if (!claimed) return scene;
  candidate found = {stored->node, msl_keep(&load->job, live)};
  msl_need_record(load, stored->node)->match = found.live;
  if (scene && !load->in_first_pass)
    *(candidate *)msl_append(&load->job, &load->matching.scenes, sizeof found) = found;
  return scene;
}

static void visit(msl_load *load, ms_json_node *node, int live) {
  uint16_t visited = (uint16_t)(MSL_NOTE_MATCHED << !load->in_first_pass);
  msl_stored stored;
  msl_locate(load, node, &stored);
  node = stored.node;
  const msl_record *record = msl_record_of(load, node);
  bool is_whole = record && record->progress == MSL_WHOLE && !record->reaches_live;
  if (record && (record->match || is_whole || record->progress == MSL_FILLING)) return;
  if (uses_live(load, &stored) && claim(load, &stored, live)) return;
  if (node->notes & visited || !lua_istable(load->job.L, live)) return;
  node->notes |= visited;
  consider_contents(load, &stored, live);
}

void msl_start_match(msl_load *load, ms_json_node *node, int live) {
  msl_matching *matching = &load->matching;
  for (int round = 0; round < MSL_MATCH_ROUNDS; round++)
    matching->rounds[round].size = matching->tried[round] = 0;
  if (matching->is_wanted && msl_object_or_none(load->job.L, live) && node->kind >= MS_JSON_ARRAY)
    visit(load, node, live);
}

// False if it has stopped for the clock.
static bool try_candidates(msl_load *load, bool may_pause) {
  lua_State *L = load->job.L;
  msl_matching *matching = &load->matching;
  for (int round = 0; round < MSL_MATCH_ROUNDS; round++) {
    if (matching->tried[round] == MS_COUNT(candidate, matching->rounds[round])) continue;
    if (may_pause && msl_is_tired(load) && msl_is_due(load)) return false;
    candidate next = MS_ARRAY(candidate, matching->rounds[round])[matching->tried[round]++];
    msl_push_kept(&load->job, next.live);
    load->fuel--;
    visit(load, next.node, lua_gettop(L));
    lua_pop(L, 1);
    round = -1;
  }
  return true;
}

bool msl_go_on_matching(msl_load *load) {
  return try_candidates(load, true);
}

void msl_match(msl_load *load, ms_json_node *node, int live) {
  if (!load->matching.is_wanted) return;
  ms_buffer *scenes = &load->matching.scenes;
  size_t first = MS_COUNT(candidate, *scenes);
  msl_start_match(load, node, live);
  try_candidates(load, false);
  for (size_t i = first; i < MS_COUNT(candidate, *scenes); i++) {
    candidate scene = MS_ARRAY(candidate, *scenes)[i];
    msl_stored stored;
    msl_locate(load, scene.node, &stored);
    msl_push_kept(&load->job, scene.live);
    msl_open_scene(load, &stored, lua_gettop(load->job.L));
    lua_pop(load->job.L, 1);
  }
  scenes->size = first * sizeof(candidate);
}

void msl_match_anchors(msl_load *load) {
  lua_State *L = load->job.L;
  if (!load->has_scene || !(load->index.markers & MS_MARKER_BIT(MS_MARKER_ANCHOR))) return;
  msl_push_constant(&load->job, MSL_HOOK_ANCHORED);
  lua_call(L, 0, 1);
  for (size_t i = 0; i < MS_COUNT(ms_name, load->index.names); i++) {
    ms_name name = MS_ARRAY(ms_name, load->index.names)[i];
    ms_json_node *key = ms_json_root(&load->tape) + name.key;
    if (ms_marker_at(key) != MS_MARKER_ANCHOR) continue;
    msl_push_text(load, key + 1);
    if (msl_rawget(L, -2) != LUA_TNIL)
      msl_match(load, ms_json_root(&load->tape) + name.object, lua_gettop(L));
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
}

void msl_forget_matches(msl_load *load) {
  for (size_t i = 0; i < MS_COUNT(msl_record, load->records); i++)
    MS_ARRAY(msl_record, load->records)[i].match = 0;
  lua_pushnil(load->job.L);
  lua_setfield(load->job.L, MSL_SESSION, "claimed");
}
