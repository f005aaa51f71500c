// Signs saves with a random key that lies in their folder, and tells whether a file is vouched for.
// docs/format.md specifies the signature and the files of keys.
#ifndef MS_SIGNATURE_H
#define MS_SIGNATURE_H

#include "core/digest.h"
#include "core/envelope.h"
#include "core/folder.h"

// What a signature covers. All but the version are JSON texts, and all but the data may be absent.
typedef struct {
  uint64_t version;
  ms_span type, meta, uses, data;
} ms_signed_parts;

ms_digest ms_signature_of(const ms_signed_parts *parts, const ms_digest *folder_key);

// Gives one of the folder's keys, and makes one if need be. The first lists the unsigned files
// that the folder has by then; `key` opens those among them that are wrapped.
bool ms_need_folder_key(ms_folder *folder, ms_key key, size_t max_bytes, ms_digest *folder_key,
                        ms_error *error);

typedef enum {
  MS_STANDING_SIGNED,      // by one of the folder's keys
  MS_STANDING_EARLIER,     // unsigned, and the folder has no key, or had the file before its first
  MS_STANDING_UNSIGNED,    // any other file with no signature
  MS_STANDING_MISMATCH,    // it was edited, or signed with a key that the folder lacks
  MS_STANDING_DAMAGED_KEY, // one of the last two, and a file of a key cannot be used
} ms_standing;

// `envelope` is unlocked, and `data` is the JSON text of its data.
bool ms_find_standing(ms_folder *folder, const ms_envelope *envelope, ms_span data,
                      ms_standing *standing, ms_error *error);

#endif
