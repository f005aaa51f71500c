#include "core/task.h"

#include "core/format/format.h"
#include "core/os/os.h"
#include "core/signature.h"

// What a task has made so far.
typedef struct {
  ms_task *task;
  ms_span file;
  ms_digest folder_key;
} work;

static bool change(work *w, ms_folder *folder) {
  ms_task *task = w->task;
  switch (task->kind) {
  case MS_TASK_REMOVE: return ms_store_remove(folder, task->slot.name, &task->error);
  case MS_TASK_REPLACE: return ms_store_file(folder, task->slot.name, w->file, &task->error);
  default: return ms_store(folder, &task->slot, w->file, &task->notices, &task->error);
  }
}

static bool find_key(work *w, ms_folder *folder) {
  const ms_store_slot *slot = &w->task->slot;
  return ms_need_folder_key(folder, slot->reader.key, slot->max_bytes, &w->folder_key,
                            &w->task->error);
}

// The OS's folder is opened anew for each step, since it serves one file at a time.
static bool in_folder(work *w, ms_folder *folder, bool (*step)(work *, ms_folder *)) {
  if (folder) return step(w, folder);
  ms_os_folder opened;
  if (!ms_os_folder_open(&opened, w->task->dir, &w->task->error)) return false;
  bool ok = step(w, &opened.folder);
  ms_os_folder_close(&opened);
  return ok;
}

static bool seal(work *w, ms_folder *folder, ms_buffer *file) {
  ms_task *task = w->task;
  ms_seal_contents contents = task->contents;
  ms_formatting formatting = {.max_bytes = contents.max_bytes, .max_depth = task->max_depth};
  bool ok = true;
  if (task->snapshot.cells.size) {
    ok = ms_format(&formatting, &task->snapshot, &task->error);
    ms_snapshot_free(&task->snapshot);
    contents.data = ms_span_of(&formatting.text);
    if (formatting.number > contents.format) contents.format = formatting.number;
  }
  if (ok && (task->signs || formatting.signs)) {
    ok = in_folder(w, folder, find_key);
    contents.folder_key = &w->folder_key;
  }
  ok = ok && ms_seal(file, &contents, &task->error);
  ms_formatting_free(&formatting);
  w->file = ms_span_of(file);
  return ok;
}

void ms_task_run(ms_task *task, ms_folder *folder) {
  if (task->kind == MS_TASK_OPEN) {
    ms_opening_run(task->opening);
    return;
  }
  work w = {.task = task, .file = task->contents.data};
  ms_buffer sealed = {0};
  if ((task->kind != MS_TASK_SAVE || seal(&w, folder, &sealed)) && in_folder(&w, folder, change))
    task->error.code = MS_OK;
  ms_buffer_free(&sealed);
}
