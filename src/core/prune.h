// Cuts out of two JSON texts what they have in common at the same places, so that a diff of large
// states has little left to decode and compare.
//
// What is cut becomes {"$same":offset,"size":bytes}, which says where it is in the first text. That
// also has "shared":true if there is an id or a reference in it. In a list it stands for a run of
// items, and has their "count". No scene is cut, since a diff always names its scenes.
#ifndef MS_PRUNE_H
#define MS_PRUNE_H

#include "core/json_reader.h"
#include "core/span.h"

// Zero it before use.
typedef struct {
  ms_json_tape tapes[2];
  ms_buffer texts[2]; // the results
  bool may_have_scenes;
  bool failed;
} ms_pruning;

// The texts are compact, nest no deeper than a save does, and are each followed by a zero. Fails
// only if memory runs out.
bool ms_prune(ms_pruning *pruning, ms_span first, ms_span second);
void ms_pruning_free(ms_pruning *pruning);

#endif
