#include "core/job.h"

#include "core/os.h"

static bool change(ms_job *job, ms_folder *folder, ms_span bytes) {
  if (job->kind == MS_JOB_REMOVE) return ms_store_remove(folder, job->slot.name, &job->error);
  return ms_store(folder, &job->slot, bytes, &job->error);
}

static bool change_in(ms_job *job, ms_folder *folder, ms_span bytes) {
  if (folder) return change(job, folder, bytes);
  ms_os_folder opened;
  if (!ms_os_folder_open(&opened, job->dir, &job->error)) return false;
  bool ok = change(job, &opened.folder, bytes);
  ms_os_folder_close(&opened);
  return ok;
}

static bool save(ms_job *job, ms_folder *folder) {
  ms_buffer file = {0};
  bool ok =
      ms_seal(&file, &job->contents, &job->error) && change_in(job, folder, ms_span_of(&file));
  ms_buffer_free(&file);
  return ok;
}

void ms_job_run(ms_job *job, ms_folder *folder) {
  bool ok =
      job->kind == MS_JOB_SAVE ? save(job, folder) : change_in(job, folder, job->contents.data);
  if (ok) job->error.code = MS_OK;
}
