#include "core/untold.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/os/os.h"

// This state is global, as a process has only one exit.
static ms_task *first;
static bool watches_exit;

static void unlink_task(ms_task *task) {
  if (!task->untold.link) return;
  *task->untold.link = task->untold.next;
  if (task->untold.next) task->untold.next->untold.link = task->untold.link;
  task->untold.link = NULL;
}

// With no owner, those of every owner.
void ms_untold_report(const void *owner) {
  ms_os_lock_process();
  for (ms_task *task = first; task; task = task->untold.next) {
    if (owner && task->untold.owner != owner) continue;
    if (task->done && task->error.code != MS_OK)
      (void)fprintf(stderr, "moonstow: a background save failed: %s\n", task->error.message);
    unlink_task(task);
  }
  ms_os_unlock_process();
}

static void report_all(void) {
  ms_os_await_delays();
  ms_untold_report(NULL);
}

void ms_untold_add(ms_task *task, const void *owner) {
  ms_os_lock_process();
  watches_exit = watches_exit || atexit(report_all) == 0;
  task->untold = (ms_untold_place){owner, first, &first};
  if (first) first->untold.link = &task->untold.next;
  first = task;
  ms_os_unlock_process();
}

void ms_untold_remove(ms_task *task) {
  ms_os_lock_process();
  unlink_task(task);
  ms_os_unlock_process();
}
