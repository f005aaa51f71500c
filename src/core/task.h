// One change to a folder of saves, or the opening of one of its files, which any thread can carry
// out.
#ifndef MS_TASK_H
#define MS_TASK_H

#include "core/format/snapshot.h"
#include "core/opening.h"
#include "core/seal.h"
#include "core/store.h"

typedef enum {
  MS_TASK_SAVE,    // seals `contents`, and stores that
  MS_TASK_RESTORE, // stores `contents.data` as it is
  MS_TASK_REPLACE, // the same in a file that is no slot
  MS_TASK_REMOVE,
  MS_TASK_OPEN, // runs `opening`, and needs no other member
} ms_task_kind;

// For untold.c. `link` is what points at the task, or NULL if it is not in the list.
typedef struct {
  const void *owner;
  struct ms_task *next, **link;
} ms_untold_place;

// It owns only its snapshot, which running it frees.
typedef struct ms_task {
  ms_task_kind kind;
  ms_opening *opening;
  const char *dir;
  ms_store_slot slot;
  ms_seal_contents contents;
  ms_snapshot snapshot; // if it has cells, `contents.data` is formatted from it
  size_t max_depth;
  bool signs; // the markers of a text in `contents` call for that
  ms_store_notices notices;
  ms_error error; // the outcome: MS_OK or a failure
  bool done;      // this and `next` belong to the queue
  struct ms_task *next;
  ms_untold_place untold;
} ms_task;

// With no `folder`, works in the OS's folder `task->dir`.
void ms_task_run(ms_task *task, ms_folder *folder);

#endif
