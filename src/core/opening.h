// All of a load that needs no Lua: reading a save, testing its checksum, decrypting, inflating,
// parsing and indexing. Any thread can do it.
//
// It goes as far as it can, and keeps no error. The load then takes the remaining steps itself, and
// so fails just as it would have without this.
#ifndef MS_OPENING_H
#define MS_OPENING_H

#include "core/envelope.h"
#include "core/index.h"
#include "core/signature.h"

typedef enum {
  MS_OPENED_NOTHING,
  MS_OPENED_FILE,     // `file`
  MS_OPENED_ENVELOPE, // `envelope`, which is intact and unlocked, and `standing` if it has one
  MS_OPENED_DATA,     // `unpacked` if the data was packed, `tape` and `index`
} ms_opened;

// Zero it, and then set the first group.
typedef struct {
  const char *path; // NULL if `file` has the bytes already
  const char *dir;  // of the keys that may have signed it, or NULL
  ms_key key;
  ms_json_options limits;

  ms_opened reached;
  ms_buffer file, unpacked;
  ms_envelope envelope;
  bool has_standing;
  ms_standing standing;
  ms_json_tape tape;
  ms_index index;
} ms_opening;

void ms_opening_run(ms_opening *opening);
void ms_opening_free(ms_opening *opening);

#endif
