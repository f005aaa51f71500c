// What a load remembers of the few nodes that it may come back to. Numbers of Lua values are those
// of MSL_KEPT, or 0 for none.
#ifndef MSL_APPLY_RECORDS_H
#define MSL_APPLY_RECORDS_H

#include "bind/apply/state.h"

typedef enum {
  MSL_UNREAD,
  MSL_PROMISED,   // its table has been given to a `$ref`, and is filled at its own place
  MSL_FILLING,    // it has a frame, which may be suspended
  MSL_UNFINISHED, // the first pass has left it, or it is a component that was made ahead of its
                  // turn
  MSL_WHOLE,
  MSL_FAILED, // its `read` has refused it
} msl_progress;

// How far the frame of an unfinished node had come.
typedef struct {
  ms_json_node *at, *end;
  int64_t position;
  uint8_t stage;
} msl_cursor_mark;

typedef struct {
  ms_json_node *node;
  uint32_t value; // what it has become, which may still be empty
  uint32_t view;  // the plain data that it has become
  uint32_t match; // the live object at its place in the target
  uint32_t ready; // what the first pass built for this very place, which had to wait for its turn
  uint32_t contents, assign; // the other values of an unfinished node's frame
  uint32_t consumers;        // of its frame's manner
  uint8_t progress;
  bool reaches_live; // in the first pass, it leads to something that is not whole
  bool typed;        // it has been filled as a declared list or map
  bool untyped;      // it was filled where it is spelt out, and nothing declared what it holds
  bool attached;     // a component that the load has made for its scene
  bool opened;       // a scene whose objects all exist
  msl_plan *plan;    // the one that fits what `create` made
  msl_cursor_mark mark;
  msl_frame *waiting; // the top frames of the runs that are suspended until it is whole
} msl_record;

// A record's address holds until another record is added.
msl_record *msl_look_up_record(const msl_load *load, const ms_json_node *node);
msl_record *msl_need_record(msl_load *load, ms_json_node *node);

// NULL if the node has none.
static inline msl_record *msl_record_of(const msl_load *load, const ms_json_node *node) {
  return node->notes & MSL_NOTE_RECORDED ? msl_look_up_record(load, node) : NULL;
}

// That of what a `$ref` leads to, or NULL.
static inline msl_record *msl_referent_record(const msl_load *load, const ms_json_node *reference) {
  uint32_t number = ms_referent(&load->index, reference)->notes;
  return number ? MS_ARRAY(msl_record, load->records) + number - 1 : NULL;
}

// Notes the value at `index` as what the node has become. Unless it has a frame, it is whole.
msl_record *msl_remember(msl_load *load, ms_json_node *node, int index);

// Whether its node has become a value that a place can be given. The second pass has to finish what
// the first has left, so there such a value does not count.
static inline bool msl_is_made(const msl_load *load, const msl_record *record) {
  return record->value && (record->progress != MSL_UNFINISHED || load->in_first_pass);
}

// The node's record if that holds, else NULL.
static inline msl_record *msl_made_record(const msl_load *load, const ms_json_node *node) {
  msl_record *record = msl_record_of(load, node);
  return record && msl_is_made(load, record) ? record : NULL;
}

static inline msl_result msl_push_made(msl_load *load, const msl_record *record) {
  load->live_reached += record->progress != MSL_WHOLE || record->reaches_live;
  msl_push_kept(&load->job, record->value);
  return MSL_PUSHED;
}

// The record of a node whose frame is to go on where an earlier one ended, or NULL.
static inline msl_record *msl_unfinished_record(const msl_load *load, const ms_json_node *node) {
  msl_record *record = msl_record_of(load, node);
  return record && record->progress == MSL_UNFINISHED ? record : NULL;
}

#endif
