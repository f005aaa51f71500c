// The JSON object around a save's data, which docs/format.md specifies.
#ifndef MS_ENVELOPE_H
#define MS_ENVELOPE_H

#include <stdint.h>

#include "core/checksum.h"
#include "core/cipher.h"
#include "core/json_reader.h"

enum { MS_ENVELOPE_FORMAT = 3 }; // the latest

// How a compact envelope ends: the opening, the checksum and the closing.
#define MS_TRAILER_OPENING ",\"checksum\":\""
#define MS_TRAILER_CLOSING "\"}"

typedef enum {
  MS_MEMBER_FORMAT,
  MS_MEMBER_VERSION,
  MS_MEMBER_WRAPS,
  MS_MEMBER_SALT,
  MS_MEMBER_TYPE, // this and the next three are the labels
  MS_MEMBER_META,
  MS_MEMBER_USES,
  MS_MEMBER_SIGNATURE,
  MS_MEMBER_LABELS, // an encrypted object of those
  MS_MEMBER_ENCODING,
  MS_MEMBER_SIZE,
  MS_MEMBER_DATA,
  MS_MEMBER_CHECKSUM,
  MS_MEMBERS,
} ms_envelope_member;

typedef enum {
  MS_ENVELOPE_ABSENT,   // the text has none, and need not even be JSON
  MS_ENVELOPE_BROKEN,   // it starts like one, but is not a JSON object
  MS_ENVELOPE_UNSEALED, // it has no checksum of a kind that this format knows
  MS_ENVELOPE_ALTERED,  // the checksum does not match
  MS_ENVELOPE_INTACT,
  MS_ENVELOPE_UNREAD, // only the members before the data were looked at
} ms_envelope_state;

// Zero it before use. It points into the bytes that were scanned.
typedef struct {
  ms_envelope_state state;
  ms_span text;                // the file in UTF-8
  ms_span members[MS_MEMBERS]; // the text of each value
  const char *repeated;        // the name of a member that appears twice
  ms_buffer head;              // '{' and each member but data and checksum, squeezed, with a comma
  size_t before_labels;        // how much of `head` precedes the member "labels"
  ms_buffer labels;            // their text, once it is decrypted
  ms_buffer transcoded;
} ms_envelope;

// Finds the members and tests the checksum. Fails only if memory runs out. With `head_only` it
// stops at the data if it can, so the start of a file is enough.
bool ms_envelope_scan(ms_envelope *envelope, ms_span bytes, bool head_only, ms_error *error);
void ms_envelope_free(ms_envelope *envelope);

// Whether the text is JSON. A zero must follow the bytes that were scanned.
bool ms_envelope_check_syntax(const ms_envelope *envelope, size_t max_depth, ms_json_tape *tape,
                              ms_error *error);

bool ms_envelope_is_too_new(const ms_envelope *envelope);

typedef struct {
  uint64_t format;
  uint64_t version;
  bool compressed;
  bool encrypted;
  uint64_t size; // of compressed data, once inflated
} ms_envelope_header;

// Checks the members of an envelope that is neither absent nor broken.
bool ms_envelope_read_header(const ms_envelope *envelope, ms_envelope_header *header,
                             ms_error *error);

// Decrypts "labels", if there is that member, and points `members` at what it holds.
bool ms_envelope_unlock(ms_envelope *envelope, ms_key key, ms_error *error);

// Fills an empty buffer with the data of an encrypted save, which may still be compressed.
bool ms_envelope_decrypt(const ms_envelope *envelope, ms_key key, ms_buffer *out, ms_error *error);

// Fills an empty buffer with the JSON text of data that is compressed or encrypted.
bool ms_envelope_unpack(const ms_envelope *envelope, ms_key key, size_t max_bytes, ms_buffer *out,
                        ms_error *error);

// If `file` is an envelope that wraps another file and `key` opens it, puts that file in its place,
// with a zero after it. Fails only if memory runs out.
bool ms_envelope_unwrap(ms_buffer *file, ms_key key, ms_error *error);

// The value of "encoding", with its quotes.
const char *ms_envelope_encoding(bool compressed, bool encrypted);

#endif
