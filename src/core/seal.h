// Writes envelopes.
#ifndef MS_SEAL_H
#define MS_SEAL_H

#include "core/digest.h"
#include "core/envelope.h"

typedef struct {
  int format; // the first that has all the markers of `meta` and `data`
  uint64_t version;
  ms_span type; // a name; it, `meta`, `uses` and `key` may be absent
  ms_span meta; // compact JSON, as are the next two
  ms_span uses;
  ms_span data;
  ms_key key;
  ms_span salt;                // a JSON string, if the key is to be stretched
  const ms_digest *folder_key; // to sign with, or NULL
  bool wraps;                  // `data` is the bytes of another file
  bool compress;
  bool pretty;
  size_t max_bytes; // of the file
} ms_seal_contents;

// Both fill an empty buffer with a whole file.
bool ms_seal(ms_buffer *out, const ms_seal_contents *contents, ms_error *error);

// Takes an envelope that is valid JSON, puts its data last and gives it the right checksum.
bool ms_reseal(ms_buffer *out, const ms_envelope *envelope, size_t max_bytes, ms_error *error);

#endif
