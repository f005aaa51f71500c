#include "core/queue.h"

// Returns the next job. Once `done` is set, the finished one may be freed at any moment.
static ms_job *finish_first(ms_queue *queue) {
  ms_os_worker_lock(queue->worker);
  ms_job *next = queue->first->next;
  queue->first->done = true;
  queue->first = next;
  ms_os_worker_wake(queue->worker);
  ms_os_worker_unlock(queue->worker);
  return next;
}

// Only this changes `first` while it is set, so reading it takes no lock.
static void drain(void *argument) {
  ms_queue *queue = argument;
  for (ms_job *job = queue->first; job; job = finish_first(queue)) ms_job_run(job, NULL);
}

// True if the queue was empty, and so has no thread that would find the job.
static bool append(ms_queue *queue, ms_job *job) {
  ms_os_worker_lock(queue->worker);
  bool was_empty = !queue->first;
  *(was_empty ? &queue->first : &queue->last->next) = job;
  queue->last = job;
  ms_os_worker_unlock(queue->worker);
  return was_empty;
}

void ms_queue_add(ms_queue *queue, ms_job *job) {
  job->done = false;
  job->next = NULL;
  if (!queue->worker && !queue->closed) queue->worker = ms_os_worker_new();
  if (!queue->worker) {
    ms_job_run(job, NULL);
    job->done = true;
  } else if (append(queue, job) && !ms_os_worker_start(queue->worker, drain, queue)) {
    drain(queue);
  }
}

bool ms_queue_is_done(ms_queue *queue, const ms_job *job, bool wait) {
  if (!queue->worker) return job->done;
  ms_os_worker_lock(queue->worker);
  while (wait && !job->done) ms_os_worker_wait(queue->worker);
  bool done = job->done;
  ms_os_worker_unlock(queue->worker);
  return done;
}

void ms_queue_close(ms_queue *queue) {
  if (queue->worker) ms_os_worker_free(queue->worker);
  *queue = (ms_queue){.closed = true};
}
