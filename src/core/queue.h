// Runs jobs in order, on a thread that exists only while there are some. It has one caller.
#ifndef MS_QUEUE_H
#define MS_QUEUE_H

#include "core/job.h"
#include "core/os.h"

// A zeroed queue is empty and valid.
typedef struct {
  ms_os_worker *worker; // its lock guards `first`, `last` and each job's `done` and `next`
  ms_job *first;        // the one that is running
  ms_job *last;
  bool closed;
} ms_queue;

// The job must stay in place until it is done. If the queue is closed or no thread can be had, the
// job is done when this returns.
void ms_queue_add(ms_queue *queue, ms_job *job);

bool ms_queue_is_done(ms_queue *queue, const ms_job *job, bool wait);

// Finishes every job, and waits for the end of the thread.
void ms_queue_close(ms_queue *queue);

#endif
