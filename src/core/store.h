// Replaces a save so that it is whole at every instant, keeps its backups, and sets aside a file
// that the new save cannot stand in for.
#ifndef MS_STORE_H
#define MS_STORE_H

#include <stdint.h>

#include "core/folder.h"
#include "core/verdict.h"

// What this Lua state last found in a slot, or put there. Zeroed, it knows nothing.
typedef struct {
  bool known;
  bool concealed; // none of the slot's copies is in the clear
  size_t size;    // 0 if there was no file
  uint32_t checksum;
} ms_sighting;

ms_sighting ms_sighting_of(ms_span bytes);

typedef struct {
  const char *name; // generation n of its backups is `name`.bak`n`, the newest being 1
  size_t backups;   // generations to keep
  size_t max_bytes; // of a save that is read to back it up
  ms_reader reader;
  ms_sighting *sighting;    // a store brings it up to date
  bool lossy;               // a load could not read all of the slot's file
  const char *lossy_backup; // NULL, or a backup of which the same is true
  bool conceals;            // it wraps each copy of the slot that is in the clear
  ms_span salt;             // for that, as in ms_seal_contents
} ms_store_slot;

// What the game should hear of a store that has succeeded. Each has MS_OK if there is nothing.
typedef struct {
  ms_error changed; // another program had replaced the file
  ms_error exposed; // why a copy is still in the clear
} ms_store_notices;

// After a failure the slot holds the old save, or the new one if only the last sync failed.
// If the folder cannot rename, the slot may be partial, but its newest backup is then whole.
bool ms_store(ms_folder *folder, const ms_store_slot *slot, ms_span bytes,
              ms_store_notices *notices, ms_error *error);

// Durably puts any file in place, with no backup.
bool ms_store_file(ms_folder *folder, const char *name, ms_span bytes, ms_error *error);

// Durably removes a file, if it is there.
bool ms_store_remove(ms_folder *folder, const char *name, ms_error *error);

#endif
