// Meeting objects, and keeping them from the collector until they are visited.
//
// A table that the direct reader has met is known only by its address. That is safe for as long as
// no Lua code runs, so msl_before_lua must come before anything that may run some.
#ifndef MSL_SEEN_H
#define MSL_SEEN_H

#include "bind/capture/state.h"

// Puts the cell of the value at `index`, which is in a place of this kind, or NULL.
void msl_meet(msl_capture *capture, msl_kind *kind, int index, int type);

// The same for a table that the direct reader gave, in a place that declares nothing.
void msl_meet_table(msl_capture *capture, const void *table);

// Queues the object at `index` to be visited with the layout that its node has.
void msl_queue_node(msl_capture *capture, uint32_t node, int index);

void msl_keep_all_seen(msl_capture *capture);

MS_INLINE void msl_before_lua(msl_capture *capture) {
  capture->era++;
  if (capture->kept_seen != MS_COUNT(msl_seen, capture->seen)) msl_keep_all_seen(capture);
}

// Goes through the times that the object at `address` was seen, newest first. Start `from` at 0.
uint32_t msl_next_seen(msl_capture *capture, const void *address, uint32_t from);

static inline void msl_enqueue(msl_capture *capture, ms_buffer *queue, uint32_t seen) {
  *(uint32_t *)msl_append(&capture->job, queue, sizeof seen) = seen;
}

// What is met from now on is met within this object.
MS_INLINE void msl_start_visit(msl_capture *capture, uint32_t number) {
  msl_seen *seen = msl_seen_at(capture, number);
  seen->visited = true;
  capture->setting = seen->setting;
  capture->setting.parent = number;
  capture->setting.fresh = capture->hurrying && seen->setting.fresh ? seen->setting.fresh - 1 : 0;
}

static inline void msl_wait_for_scenes(msl_capture *capture, uint32_t number) {
  msl_seen *seen = msl_seen_at(capture, number);
  seen->visited = false;
  seen->waited = true;
  msl_node(capture, seen->node)->form = MS_FORM_PENDING;
  msl_enqueue(capture, &capture->waiting, number);
}

// Puts the cell of a table of plain data that a load kept, or that a hook made.
static inline void msl_meet_data(msl_capture *capture, int table) {
  uint8_t mode = capture->setting.mode;
  capture->setting.mode = MSL_MODE_DATA;
  msl_meet(capture, NULL, table, LUA_TTABLE);
  capture->setting.mode = mode;
}

// Has the processor fetch what meeting the table will need.
void msl_expect_table(msl_capture *capture, const void *table);

#endif
