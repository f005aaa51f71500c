// What the file in a slot is to the game that is about to replace it.
#ifndef MS_VERDICT_H
#define MS_VERDICT_H

#include <stdint.h>

#include "core/cipher.h"

typedef enum {
  MS_ORIGIN_OWN,     // a save that the game can open, or a file with nothing in it
  MS_ORIGIN_FOREIGN, // not written by moonstow
  MS_ORIGIN_NEWER,   // of a later version or format
  MS_ORIGIN_OLDER,
  MS_ORIGIN_DAMAGED,
  MS_ORIGIN_LOCKED, // under another key, or under none where the game needs one
} ms_origin;

// What the game can read.
typedef struct {
  uint64_t version;
  bool accept_plain; // JSON that has no envelope is whole; a zero must then follow a file's bytes
  ms_key key;
} ms_reader;

typedef struct {
  ms_origin origin;
  bool whole;   // some game can load it, if only a later one or one with another key
  bool blank;   // it has no bytes, or only zeros, which is what a power cut leaves
  bool exposed; // something of it is in the clear, and no other key is needed for the rest
} ms_verdict;

// Takes a file that has been unwrapped, if it can be. Fails only if memory runs out.
bool ms_judge(ms_verdict *verdict, ms_span bytes, const ms_reader *reader, ms_error *error);

#endif
