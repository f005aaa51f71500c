// One change to a folder of saves, which any thread can carry out.
#ifndef MS_JOB_H
#define MS_JOB_H

#include "core/seal.h"
#include "core/store.h"

typedef enum {
  MS_JOB_SAVE,    // seals `contents`, and stores that
  MS_JOB_REPLACE, // stores `contents.data` as it is
  MS_JOB_REMOVE,
} ms_job_kind;

// It owns none of the memory that it points to.
typedef struct ms_job {
  ms_job_kind kind;
  const char *dir;
  ms_store_slot slot;
  ms_seal_contents contents;
  ms_error error; // the outcome: MS_OK or a failure
  bool done;      // this and `next` belong to the queue
  struct ms_job *next;
} ms_job;

// With no `folder`, works in the OS's folder `job->dir`.
void ms_job_run(ms_job *job, ms_folder *folder);

#endif
