// Everything that the library asks of the operating system. Paths are UTF-8 where it matters.
// Each file of this folder compiles to nothing on a system that it is not for.
#ifndef MS_OS_H
#define MS_OS_H

#include <stdint.h>
#include <string.h>

#include "core/folder.h"

#ifdef _WIN32
#define MS_OS_SEPARATORS "/\\"
#else
#define MS_OS_SEPARATORS "/"
#endif

typedef enum { MS_OS_NOTHING, MS_OS_FILE, MS_OS_DIRECTORY } ms_os_kind;

bool ms_os_kind_of(const char *path, ms_os_kind *kind, ms_error *error);

typedef struct {
  uint64_t size;
  double time; // of its last change, in seconds since 1970
} ms_os_facts;

bool ms_os_facts_of(const char *path, ms_os_facts *facts, ms_error *error);

// Both fill an empty buffer, and leave a zero after its last byte. The first refuses a file of
// more than `max_bytes` without reading it; the second stops after `count` bytes.
bool ms_os_read(const char *path, size_t max_bytes, ms_buffer *out, ms_error *error);
bool ms_os_read_start(const char *path, size_t count, ms_buffer *out, ms_error *error);

// Appends each name in the folder with a terminator, in no particular order.
bool ms_os_list(const char *path, ms_buffer *names, ms_error *error);

// Fills an empty buffer with a terminated path that a change of working folder does not affect.
bool ms_os_absolute(const char *path, ms_buffer *out, ms_error *error);
// The same, with no "." or "..", and no links, as far as the path exists.
bool ms_os_resolve(const char *path, ms_buffer *out, ms_error *error);

enum { MS_OS_NAME_SIZE = 1024 };

// Who may use a file, where the OS does not take that from its folder.
typedef struct {
  bool known;
  uint32_t mode;
  uint32_t user;
  uint32_t group;
} ms_os_access;

// It is opened to change one file, its subject: the first that it reads or replaces. All that it
// writes gets the subject's access, so the copies of a private save are private too. If the subject
// is a symbolic link, its target is replaced. No call waits for long on another program.
typedef struct {
  ms_folder folder;
  const char *path;
  intptr_t handle; // the OS's own
  char subject[MS_OS_NAME_SIZE];
  ms_os_access access;
} ms_os_folder;

// For the ports, which call it with each name that they read or replace.
static inline bool ms_os_is_subject(ms_folder *folder, const char *name) {
  char *subject = ((ms_os_folder *)folder)->subject;
  if (!*subject && strlen(name) < MS_OS_NAME_SIZE) memcpy(subject, name, strlen(name) + 1);
  return strcmp(subject, name) == 0;
}

// Makes the folder and its parents if they are missing. `path` must outlive the open folder.
bool ms_os_folder_open(ms_os_folder *folder, const char *path, ms_error *error);
void ms_os_folder_close(ms_os_folder *folder);

// Seconds since some fixed moment; never runs backwards.
double ms_os_clock(void);

// A signal may end it early.
void ms_os_sleep(unsigned milliseconds);

// Whether standard output (1) or error (2) goes to a terminal that takes colour codes.
bool ms_os_is_terminal(int stream);

// Fit for keys and nonces.
bool ms_os_random(void *bytes, size_t size, ms_error *error);

// The process's `exit` waits until each delay has been ended, from any thread. Once it is under way
// it takes no more, and the first function returns false.
bool ms_os_delay_exit(void);
void ms_os_end_delay(void);
// For another function that runs at the exit, and may run before that wait.
void ms_os_await_delays(void);

// The one lock for global state.
void ms_os_lock_process(void);
void ms_os_unlock_process(void);

// A lock, a condition to wait on while holding it, and room for one thread.
typedef struct ms_os_worker ms_os_worker;

ms_os_worker *ms_os_worker_new(void); // NULL on failure
void ms_os_worker_free(ms_os_worker *worker);
// Both this and freeing first wait for the end of the thread that was started before.
bool ms_os_worker_start(ms_os_worker *worker, void (*run)(void *), void *argument);
void ms_os_worker_lock(ms_os_worker *worker);
void ms_os_worker_unlock(ms_os_worker *worker);
void ms_os_worker_wait(ms_os_worker *worker);
void ms_os_worker_wake(ms_os_worker *worker);

#endif
