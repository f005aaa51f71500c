// A folder that is open for writing: the OS's, or one of a host's own file system.
#ifndef MS_FOLDER_H
#define MS_FOLDER_H

#include <string.h>

#include "core/buffer.h"
#include "core/error.h"

typedef struct ms_folder ms_folder;

// Names are bare file names. A file that is absent gives MS_FILE_NOT_FOUND.
struct ms_folder {
  // Fills an empty buffer, and leaves a zero after its last byte.
  bool (*read)(ms_folder *, const char *name, size_t max_bytes, ms_buffer *out, ms_error *);
  // Returns once the bytes are durable. With `rename`, it is only ever given a new name.
  bool (*write)(ms_folder *, const char *name, const char *bytes, size_t size, ms_error *);
  // Replaces `to` in one step. NULL if the file system cannot.
  bool (*rename)(ms_folder *, const char *from, const char *to, ms_error *);
  bool (*remove)(ms_folder *, const char *name, ms_error *);
  // Appends each name with a terminator.
  bool (*list)(ms_folder *, ms_buffer *names, ms_error *);
  // Makes renames and removals durable. NULL if they already are.
  bool (*sync)(ms_folder *, ms_error *);
  // Whether nobody else has the folder open for writing. NULL if nobody else ever does.
  bool (*is_alone)(ms_folder *);
};

// Goes through what `list` gave.
#define MS_FOR_EACH_NAME(name, names)                                                              \
  for (const char *(name) = (names).data; (name) && (name) < (names).data + (names).size;          \
       (name) += strlen(name) + 1)

#endif
