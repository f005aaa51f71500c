// A format walks a snapshot depth first, with a frame for each row that is under way.
#ifndef MS_FORMATTER_H
#define MS_FORMATTER_H

#include "core/format/growth.h"
#include "core/format/keys.h"
#include "core/format/names.h"
#include "core/format/sharing.h"

// What the checks need to know of the objects above a point.
typedef struct {
  uint32_t parent;       // the nearest share
  uint32_t reader;       // the nearest that is shared, if that needs its data
  uint32_t acyclic;      // the level of the shares at the nearest that no loop may pass through
  uint32_t placeholders; // that a load has to read through nested calls
  uint32_t read_depth;   // how deep a load is at the nearest object that needs its data
  uint32_t chunk_depth;  // how deep it is when it starts on this table of `$deep`
} ms_ancestry;

typedef enum {
  MS_FRAME_ITEMS,   // `left` cells from `at`
  MS_FRAME_FIELDS,  // the same, under the keys of a layout
  MS_FRAME_SHAPED,  // `left` members from `next`, under the keys of a shape from `key`
  MS_FRAME_SORTED,  // the same under their own keys
  MS_FRAME_LATE,    // the same with no keys
  MS_FRAME_PAIRS,   // the same, as lists of a key and a value; `left` counts both
  MS_FRAME_MARKERS, // those at `at`
  MS_FRAME_SCENE,   // its objects from `at`
  MS_FRAME_OBJECT,  // the components of one of them
  MS_FRAME_FINISH,  // nothing but what ends the frame
} ms_frame_type;

typedef struct {
  uint8_t type;
  char closer;         // the bracket that ends it, if any
  const char *opening; // printed when the frame is first run; it opens `closer`
  bool explicit, data;
  bool bare; // it counts as a level, for the braces that it gets if it is shared
  uint32_t left, next, key;
  uint32_t members; // the size that `keys.members` goes back to
  uint32_t share;
  const uint8_t *at;
  const ms_node *node;
  ms_ancestry above; // to go back to
} ms_frame;

typedef struct {
  const ms_node *node;
  uint32_t share;
  bool tagged;
  ms_ancestry above;
} ms_put_off;

typedef struct {
  ms_printer printer;
  const ms_snapshot *snapshot;
  const uint8_t *cells;
  ms_formatting *formatting;
  ms_ancestry above;
  ms_keys keys;
  ms_sharing sharing;
  ms_names names;
  ms_growth growth;
  ms_buffer frames;
  ms_buffer put_off;
  ms_buffer scenes; // the number in the text of each scene, or 0
  uint32_t scenes_met;
} ms_formatter;

static inline ms_frame *ms_top_frame(const ms_formatter *f) {
  return (ms_frame *)(void *)(f->frames.data + f->frames.size) - 1;
}

MS_INLINE ms_frame *ms_push_frame(ms_formatter *f, ms_frame_type type, const ms_node *node,
                                  char closer) {
  ms_frame *next = ms_add(&f->printer, &f->frames, sizeof *next);
  *next = (ms_frame){.type = (uint8_t)type,
                     .closer = closer,
                     .explicit = node->flags & MS_NODE_EXPLICIT,
                     .data = node->flags & MS_NODE_DATA,
                     .members = (uint32_t)f->keys.members.size,
                     .node = node,
                     .above = f->above};
  return next;
}

MS_INLINE void ms_pop_frame(ms_formatter *f) {
  const ms_frame *done = ms_top_frame(f);
  if (done->closer) ms_close_bracket(&f->printer, done->closer);
  if (MS_UNLIKELY(done->bare)) {
    f->printer.nesting--;
    if (done->share) ms_end_bare_share(&f->sharing, &f->printer, done->share);
  }
  if (MS_UNLIKELY(done->share) && f->printer.json) {
    ms_share_at(&f->sharing, done->share)->end = (uint32_t)f->printer.out.size;
    ms_share_at(&f->sharing, done->share)->nesting = (uint32_t)f->printer.nesting;
  }
  f->keys.members.size = done->members;
  f->above = done->above;
  f->frames.size -= sizeof *done;
}

// Rows lie in the order of the capture, which is not that of the text.
MS_INLINE void ms_prefetch_row(const ms_formatter *f, const uint8_t *cell) {
  if (*cell != MS_CELL_NODE) return;
  const ms_node *node = ms_node_at(f->snapshot, MS_CELL_VALUE(uint32_t, cell));
  ms_prefetch((uintptr_t)f->cells + node->row, 2 * MS_CACHE_LINE);
}

#endif
