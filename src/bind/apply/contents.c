// While a frame waits for a value, the stack has that value's key, unless it is an item, and then
// its live value if the table has a live one.
#include "bind/apply/contents.h"

#include "bind/apply/context.h"
#include "bind/apply/keys.h"
#include "bind/apply/lengths.h"
#include "bind/apply/numbers.h"
#include "bind/apply/values.h"

void msl_push_empty(msl_load *load, const msl_kind *kind, const msl_stored *stored) {
  ms_json_node *node = stored->node;
  msl_push_sized(load, stored);
  if (node->kind == MS_JSON_ARRAY && !ms_count_items(node) && !kind) {
    msl_push_constant(&load->job, MSL_LIST_MARK);
    lua_setmetatable(load->job.L, -2);
  }
  if (load->manner.for_converter) msl_note_node(load, lua_gettop(load->job.L), node);
}

const msl_record *msl_half_filled_table(const msl_load *load, ms_json_node *node) {
  if (!(node->flags & MS_INDEX_REFERENCE)) return NULL;
  const msl_record *record = msl_referent_record(load, node);
  bool is_plain = !(ms_referent(&load->index, node)->markers &
                    ~(MS_MARKER_BIT(MS_MARKER_ID) | MS_MARKER_BIT(MS_MARKER_ITEMS) |
                      MS_MARKER_BIT(MS_MARKER_PAIRS)));
  bool is_half = record && (record->progress == MSL_FILLING ||
                            (record->progress == MSL_UNFINISHED && load->in_first_pass));
  return is_plain && is_half ? record : NULL;
}

// ---- One value

// A new item of a list of values or enums takes the form of the first live one.
MS_OUT_OF_LINE bool read_after_pattern(msl_load *load, const msl_contents *into, ms_json_node *node,
                                       msl_result *result) {
  lua_State *L = load->job.L;
  msl_kind *of = into->of;
  bool value = of->id == MSL_KIND_TYPE && !(node->flags & MS_JSON_MARKED) &&
               msl_plan_of_kind(&load->job, of)->form == MSL_PLAN_NUMBERS;
  if (!value && of->id != MSL_KIND_CODED) return false;
  lua_pushnil(L);
  if (!lua_next(L, into->live)) return false;
  int pattern = lua_gettop(L);
  *result = value ? msl_read_numbers(load, of->plan, &(msl_stored){.node = node}, pattern, true)
                  : msl_read_coded(load, of, node, pattern);
  msl_pop_after(load, pattern - 1, *result);
  return true;
}

MS_INLINE msl_result ask_for_value(msl_load *load, const msl_frame *frame, const msl_contents *into,
                                   ms_json_node *node, bool is_item) {
  lua_State *L = load->job.L;
  int live = 0;
  if (into->live) {
    if (!is_item) lua_pushvalue(L, -1);
    int type =
        is_item ? msl_rawgeti(L, into->live, frame->cursor.position) : msl_rawget(L, into->live);
    if (type != LUA_TNIL) live = lua_gettop(L);
  }
  msl_result result = MSL_UNCHANGED;
  if (into->of && into->live && !live && read_after_pattern(load, into, node, &result))
    return result;
  if (MS_UNLIKELY(into->needs_whole_members) && msl_half_filled_table(load, node))
    return msl_wait_for(load, msl_follow(load, node));
  if (into->of) load->offset = node->offset;
  return msl_read(load, into->of, node, live);
}

// Components are filled one by one, so a wrong one cannot take back those before it.
static bool bad_item_rejects_container(const msl_kind *of) {
  return of && !(of->plan && of->plan->component);
}

// The first pass stores no value from the one that it has left onwards, nor any live value.
MS_OUT_OF_LINE bool leaves_value(msl_load *load, msl_frame *frame, ms_json_node *node,
                                 msl_result result, bool has_live) {
  if (result == MSL_LEFT || (result != MSL_PUSHED && has_live)) msl_leave_frame(load, frame);
  if (frame->scouting && result == MSL_PUSHED) msl_set_aside(load, node);
  return frame->scouting;
}

// Stores the value that was asked for. MSL_PUSHED if it takes up a place, and MSL_UNCHANGED if
// there turns out to be none to store. It pops all that belongs to the value, but not a key that it
// leaves.
MS_INLINE msl_result store_value(msl_load *load, msl_frame *frame, const msl_contents *into,
                                 ms_json_node *node, msl_result result, bool is_item) {
  lua_State *L = load->job.L;
  bool pushed = result == MSL_PUSHED;
  bool has_live = into->live && !lua_isnil(L, pushed ? -2 : -1);
  if (msl_is_building(load) && leaves_value(load, frame, node, result, has_live)) {
    lua_pop(L, into->live ? 1 : 0);
    return MSL_LEFT;
  }
  bool stays =
      !pushed && has_live && (result != MSL_WRONG || !bad_item_rejects_container(into->of));
  if (pushed ? lua_isnil(L, -1) : !stays) {
    lua_pop(L, pushed + (into->live ? 1 : 0) + !is_item);
    return !pushed && into->of ? result : MSL_UNCHANGED;
  }
  if (pushed && into->live) lua_replace(L, -2);
  is_item ? msl_rawseti(L, into->table, frame->cursor.position) : lua_rawset(L, into->table);
  return MSL_PUSHED;
}

// For what is no result. A frame that has waited asks for the same value again, so it keeps
// nothing.
static msl_result hand_to_loop(msl_load *load, const msl_contents *into, msl_result result,
                               int keys) {
  if (result == MSL_WAITING) lua_pop(load->job.L, (into->live ? 1 : 0) + keys);
  return result;
}

// ---- The stages

// An item that is left out, as a destroyed object is, makes no hole.
static msl_result fill_items(msl_load *load, msl_frame *frame, const msl_contents *into,
                             const ms_json_node *end, msl_result result) {
  msl_cursor_mark *cursor = &frame->cursor;
  for (;; result = MSL_NOTHING) {
    if (result == MSL_NOTHING) {
      // A scalar takes one node and one unit of fuel.
      int64_t most = load->fuel > 0 ? load->fuel : 1;
      const ms_json_node *stop = most < end - cursor->at ? cursor->at + most : end;
      if (!into->of && !frame->scouting)
        cursor->at = msl_set_leaf_items(load, into->table, cursor->at, stop, &cursor->position);
      if (cursor->at == end) return MSL_NOTHING;
      if (msl_is_tired(load)) return MSL_PAUSED;
      result = ask_for_value(load, frame, into, cursor->at, true);
      if (!msl_is_result(result)) return hand_to_loop(load, into, result, 0);
    }
    result = store_value(load, frame, into, cursor->at, result, true);
    if (result == MSL_WRONG) return result;
    cursor->position += result != MSL_UNCHANGED;
    cursor->at = ms_json_skip(cursor->at);
  }
}

// Whether the key that was asked for is now on the stack, with its value to be read.
static bool take_key(msl_load *load, msl_frame *frame, msl_result result) {
  lua_State *L = load->job.L;
  if (result == MSL_LEFT) msl_leave_frame(load, frame);
  if (result != MSL_PUSHED) return false;
  if (lua_isnil(L, -1)) {
    lua_pop(L, 1);
    return false;
  }
  msl_check_key(load, frame->cursor.at);
  return true;
}

static msl_result fill_pairs(msl_load *load, msl_frame *frame, const msl_contents *into,
                             const ms_json_node *end, msl_result result) {
  msl_cursor_mark *cursor = &frame->cursor;
  for (;; cursor->at = ms_json_skip(cursor->at), result = MSL_NOTHING) {
    ms_json_node *pair = cursor->at;
    if (cursor->stage == MSL_PAIR_KEY && result == MSL_NOTHING) {
      if (pair == end) return MSL_NOTHING;
      if (msl_is_tired(load)) return MSL_PAUSED;
      msl_check_pair(load, pair);
      result = msl_read(load, NULL, pair + 1, 0);
      if (!msl_is_result(result)) return result;
    }
    if (cursor->stage == MSL_PAIR_KEY) {
      if (!take_key(load, frame, result)) continue;
      cursor->stage = MSL_PAIR_VALUE;
      result = MSL_NOTHING;
    }
    ms_json_node *value = ms_json_skip(pair + 1);
    if (result == MSL_NOTHING) result = ask_for_value(load, frame, into, value, false);
    if (!msl_is_result(result)) return hand_to_loop(load, into, result, 0);
    cursor->stage = MSL_PAIR_KEY;
    result = store_value(load, frame, into, value, result, false);
    if (result == MSL_WRONG) return result;
    if (result == MSL_LEFT) msl_set_aside(load, pair + 1);
  }
}

static msl_result fill_members(msl_load *load, msl_frame *frame, const msl_contents *into,
                               msl_result result) {
  lua_State *L = load->job.L;
  const ms_json_node *end = frame->stored.node + frame->stored.node->span;
  bool stores_leaves = !into->of && !frame->scouting;
  for (ms_json_node *key = frame->cursor.at; key < end;
       key = ms_json_skip(key + 1), result = MSL_NOTHING) {
    if (result == MSL_NOTHING) {
      frame->cursor.at = key;
      if (msl_is_tired(load)) return MSL_PAUSED;
      if (!msl_push_key(load, key)) continue;
      if (key[1].kind < MS_JSON_ARRAY && stores_leaves) {
        load->fuel -= 2;
        msl_push_leaf(load, key + 1);
        lua_rawset(L, into->table);
        continue;
      }
      result = ask_for_value(load, frame, into, key + 1, false);
      if (!msl_is_result(result)) return hand_to_loop(load, into, result, 1);
    }
    result = store_value(load, frame, into, key + 1, result, false);
    if (result == MSL_WRONG) return result;
    if (result != MSL_LEFT) continue;
    lua_pop(L, 1);
    stores_leaves = false;
  }
  return MSL_NOTHING;
}

static ms_json_node *items_of(const msl_stored *stored) {
  return stored->node->kind == MS_JSON_ARRAY ? stored->node
                                             : msl_marker_of(stored, MS_MARKER_ITEMS);
}

// Goes on to the first stage after `done` for which the node has anything.
MS_INLINE void advance(msl_frame *frame, uint8_t done) {
  const msl_stored *stored = &frame->stored;
  ms_json_node *items = done < MSL_ITEMS ? items_of(stored) : NULL;
  ms_json_node *pairs = done < MSL_PAIR_KEY ? msl_marker_of(stored, MS_MARKER_PAIRS) : NULL;
  if (items) {
    frame->cursor = (msl_cursor_mark){ms_first_item(items), ms_json_skip(items), 1, MSL_ITEMS};
  } else if (pairs) {
    frame->cursor = (msl_cursor_mark){pairs + 1, ms_json_skip(pairs), 0, MSL_PAIR_KEY};
  } else if (done < MSL_MEMBERS && stored->node->kind == MS_JSON_OBJECT) {
    frame->cursor = (msl_cursor_mark){stored->node + 1, .stage = MSL_MEMBERS};
  } else {
    frame->cursor = (msl_cursor_mark){.stage = MSL_AFTER_CONTENTS};
  }
}

void msl_start_contents(msl_frame *frame) {
  advance(frame, 0);
}

msl_result msl_fill_contents(msl_load *load, msl_frame *frame, const msl_contents *into,
                             msl_result result) {
  while (frame->cursor.stage < MSL_AFTER_CONTENTS) {
    uint8_t stage = frame->cursor.stage;
    if (stage == MSL_MEMBERS) {
      result = fill_members(load, frame, into, result);
    } else if (stage == MSL_ITEMS) {
      result = fill_items(load, frame, into, frame->cursor.end, result);
    } else {
      result = fill_pairs(load, frame, into, frame->cursor.end, result);
    }
    if (result != MSL_NOTHING) return result;
    advance(frame, stage);
  }
  if (MS_UNLIKELY(msl_has_marker(&frame->stored, MS_MARKER_LENGTH)) && !frame->scouting)
    msl_settle_length(load, msl_marker_of(&frame->stored, MS_MARKER_LENGTH), into->table, false);
  return MSL_NOTHING;
}
