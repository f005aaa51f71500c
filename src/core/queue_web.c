// The queue of a web page, which has no thread. A task runs at once, on the files in memory, and is
// done when the browser has stored its changes.
#include "core/queue.h"

#ifdef __EMSCRIPTEN__

#include "core/os/web.h"

void ms_queue_add(ms_queue *queue, ms_task *task) {
  ms_web_work_for(task);
  ms_task_run(task, NULL);
  ms_web_work_for(NULL);
  task->done = task->kind == MS_TASK_OPEN; // which has changed nothing
  if (task->done) return;
  task->next = NULL;
  *(queue->first ? &queue->last->next : &queue->first) = task;
  queue->last = task;
}

bool ms_queue_is_done(ms_queue *queue, const ms_task *task, bool wait) {
  while (!task->done && ms_web_is_stored(queue->first, wait, &queue->first->error)) {
    queue->first->done = true;
    queue->first = queue->first->next;
  }
  return task->done;
}

void ms_queue_close(ms_queue *queue) {
  if (queue->first) (void)ms_queue_is_done(queue, queue->last, true);
}

#endif
