// A load walks an indexed tape straight into live values, and logs what it changes.
// docs/architecture.md describes the loop and its two passes.
//
// Arguments named `live` or `object` are absolute stack positions. A `live` of 0 means that the
// place is new, and one that holds nil that the place exists but is empty.
#ifndef MSL_APPLY_STATE_H
#define MSL_APPLY_STATE_H

#include <string.h>

#include "bind/apply/undo.h"
#include "bind/plan/types.h"
#include "core/index.h"

// What comes of reading a value, and of a frame's step.
typedef enum {
  MSL_PUSHED,    // the place's new value is on the stack; nil for an object that is gone
  MSL_UNCHANGED, // nothing is pushed: the place keeps its live value, perhaps filled
  MSL_WRONG,     // the same, and a tolerant load has warned
  MSL_LEFT,      // nothing is pushed: the first pass has left the value for the second
  // The rest are no results, and a step hands each straight to the loop.
  MSL_BEGUN,   // `load->begun` is a new frame, which will give the result
  MSL_WAITING, // the value needs `load->awaited`, whose frame has yet to end
  MSL_PAUSED,  // the slice of time may be over
  MSL_NOTHING, // what a step is given when it has not asked for a value
} msl_result;

static inline bool msl_is_result(msl_result result) {
  return result < MSL_BEGUN;
}

// What a load notes on an array or an object of the tape.
typedef enum {
  MSL_NOTE_RECORDED = 1 << 0, // it has a record
  MSL_NOTE_FINISHED = 1 << 1, // the first pass has built it, and it leads to nothing live
  MSL_NOTE_SURVEYED = 1 << 2, // it has been searched for old instances
  MSL_NOTE_MATCHED = 1 << 3,  // it has been searched for matches; the next bit is the second pass's
} msl_note;

// A value in the file, with any `$ref` followed and its markers checked.
typedef struct {
  ms_json_node *node;
  const ms_json_node *type; // the value of `$type`, or NULL
  ms_marker_set present;
  uint8_t naming;     // the marker that says where its value comes from, or MS_MARKERS
  bool shared;        // it has an id
  bool referred;      // a `$ref` led to it
  bool in_place;      // the live value is to be filled, whatever its type
  bool own_data;      // the `read` of its object is reading it again, so its record is not its own
  int protected_live; // the live value in its place, if that may not be filled
} msl_stored;

typedef enum { MSL_MERGE_NONE, MSL_MERGE_TOP, MSL_MERGE_DEEP } msl_merge;

// What becomes of stored data that nothing reads.
typedef enum { MSL_UNKNOWN_REPORT, MSL_UNKNOWN_FAIL, MSL_UNKNOWN_KEEP } msl_unknown;

// How the values within a frame are read. A new frame inherits its parent's.
typedef struct {
  bool strict;
  bool for_converter; // they are the data for a `read` function
  uint8_t unknown;    // a msl_unknown
  int policy;         // that of the open class whose members they are
  uint32_t consumers; // how many setters and `read` functions will be given them
} msl_manner;

// What the class that a `$meta` names asks of a table that was stored raw.
typedef struct {
  msl_kind *kind;    // its type, if it has been declared since
  bool has_callback; // `on_deserialized`
} msl_raw_class;

// What a load has learnt of a word of the index.
typedef struct {
  msl_plan *plan;       // for this `$type` where there is no live object, and nothing is declared
  const msl_kind *kind; // the last declared place that had this `$type`,
  msl_plan *plan_in_kind;
  msl_plan *surveyed_plan; // whatever its place, once `is_surveyed`
  bool has_no_plan;        // `plan` has been asked for in vain
  bool is_surveyed;
  bool is_plain_class; // a new instance needs nothing but the plan's metatable
  bool uses_live;      // an instance takes something from the live object at its place
  bool is_metatable;   // `resource` has been found fit to be one
  bool is_class_known; // and so is `raw_class`
  msl_raw_class raw_class;
  uint32_t resource; // kept: the resource of this name
  uint32_t text;     // kept: the name, so that Lua hashes a long one only once
} msl_word;

typedef struct {
  ms_json_node *array, *item;
  size_t position;
} msl_item_hint;

enum { MSL_MATCH_ROUNDS = 3 };

typedef struct {
  ms_buffer rounds[MSL_MATCH_ROUNDS];
  size_t tried[MSL_MATCH_ROUNDS];
  ms_buffer scenes; // those that have been matched, and are yet to be opened
  bool is_wanted;   // some type of the file uses the live object at its place
} msl_matching;

typedef struct msl_frame msl_frame;

typedef struct msl_load {
  msl_job job;
  ms_json_tape tape;
  ms_index index;
  ms_buffer rewritten; // the tape's text, once it has been migrated or its overrides applied
  ms_json_place scanner;
  size_t offset; // of the value being applied, for errors that Lua code raises
  msl_manner manner;
  msl_merge merge;
  bool has_kept;           // some live object has members that an earlier load kept
  bool keeps_unknown_data; // some of the file stays as plain data
  bool keeps_digits;       // plain data may hold an integer that Lua cannot, as userdata
  ms_json_node nothing;    // a null, which stands for a field that a diff removes

  // The loop's. See frames.h.
  msl_frame *begun, *free_frames;
  ms_buffer frame_blocks;
  ms_json_node *awaited;
  uint32_t waiting;        // how many runs of frames are suspended
  int64_t fuel;            // the nodes that may be read before the clock is looked at
  int64_t tank, work_done; // the fuel at the last look, and all that had been used by then
  double deadline;         // 0 for none

  // The passes'.
  bool in_first_pass; // nothing live may change
  bool has_scene;
  bool may_promise;      // see usual.h
  uint32_t live_reached; // counts the times that the first pass has handed out an unfinished value
  uint32_t calls;        // of the game's functions that may change any state

  uint32_t nesting;      // of `read` and `create` functions, whose `ctx:get` runs a loop of its own
  ms_json_node *reading; // the node of the innermost `read`
  struct msl_load **box; // through which `ctx` reaches the load
  msl_item_hint hint;
  ms_buffer given; // the tables that converters have been given, and that MSL_NODES lacks

  ms_buffer records, record_slots;
  size_t references_read;
  size_t reread; // nodes that have been read again through a `$ref`
  ms_buffer words;
  ms_buffer keys;
  size_t last_cached_key; // the keys that start before this offset go through `keys`
  msl_matching matching;
  ms_buffer members; // of the objects whose fields are being filled
  ms_buffer components;
  ms_buffer assignments; // to anchors
  ms_buffer warnings;
  uint64_t holes;    // that tables have been given room for
  ms_buffer added;   // of msl_added_members
  ms_buffer ignored; // the offsets of the members that nothing read
  ms_buffer bytes;
  ms_buffer unfilled; // of plain data
  msl_undo undo;
} msl_load;

#define msl_fail_at(load, code, node, ...) msl_fail(&(load)->job, code, (node)->offset, __VA_ARGS__)

// Whether what would change a live object has to be left. A converter's `ctx:get` cannot be.
static inline bool msl_is_building(const msl_load *load) {
  return MS_UNLIKELY(load->in_first_pass) && !load->nesting;
}

static inline bool msl_key_is(const msl_load *load, const ms_json_node *key, msl_text name) {
  if (key->size != name.size) return false;
  return msl_same_bytes(ms_json_string(&load->tape, key), name.bytes, name.size);
}

static inline msl_text msl_text_of(const msl_load *load, const ms_json_node *node) {
  return (msl_text){ms_json_string(&load->tape, node), node->size};
}

static inline void msl_push_text(const msl_load *load, const ms_json_node *node) {
  lua_pushlstring(load->job.L, ms_json_string(&load->tape, node), node->size);
}

// For the value of `$type` or of a marker that names. NULL if the index has not numbered it.
static inline msl_word *msl_word_of(const msl_load *load, const ms_json_node *name) {
  return name->notes ? MS_ARRAY(msl_word, load->words) + name->notes - 1 : NULL;
}

// Some libraries write an empty table as [].
static inline bool msl_has_members(const ms_json_node *node) {
  return node->kind == MS_JSON_OBJECT || (node->kind == MS_JSON_ARRAY && node->count == 0);
}

// Ids and the names of types cannot start with `$`, so among them such a key is a marker.
static inline bool msl_is_marker(const ms_json_node *key) {
  return key->notes != MS_KEY_ORDINARY;
}

static inline int msl_table_or_none(lua_State *L, int live) {
  return live && lua_istable(L, live) ? live : 0;
}

static inline int msl_object_or_none(lua_State *L, int live) {
  return live && msl_is_object(lua_type(L, live)) ? live : 0;
}

static inline void msl_push_or_nil(lua_State *L, int index) {
  index ? lua_pushvalue(L, index) : lua_pushnil(L);
}

// Pushes a hook that takes the session and a plan's description.
static inline void msl_push_plan_hook(msl_load *load, msl_constant hook, const msl_plan *plan) {
  msl_push_session_hook(&load->job, hook);
  msl_push_constant(&load->job, plan->source);
}

#endif
