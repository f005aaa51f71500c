#include "core/store.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>

#include "core/os/os.h"
#include "core/seal.h"

#define TEMPORARY_PREFIX ".moonstow-"
#define TEMPORARY_SUFFIX ".tmp"

enum { MAX_NAME = 255, TEMPORARY_DIGITS = 16, MAX_SET_ASIDE = 4, WRAPPING_ROOM = 1024 };

// What follows a slot's name in those of its other files. slots/names.lua knows them too.
#define BACKUP "bak"
#define LOSSY "lossy"
#define CHANGED "changed"
static const char *const reasons[] = {[MS_ORIGIN_FOREIGN] = "foreign",
                                      [MS_ORIGIN_NEWER] = "newer",
                                      [MS_ORIGIN_OLDER] = "older",
                                      [MS_ORIGIN_DAMAGED] = "damaged",
                                      [MS_ORIGIN_LOCKED] = "locked"};

typedef struct {
  char text[MAX_NAME + sizeof ".foreign18446744073709551615"];
} file_name;

// What the slot holds before the save.
typedef struct {
  ms_buffer bytes;
  bool whole;
  bool gets_backup;
  bool changed;       // since the sighting
  const char *reason; // to set it aside, or NULL
} old_file;

static file_name numbered(const ms_store_slot *slot, const char *series, size_t number) {
  file_name name;
  (void)snprintf(name.text, sizeof name.text, "%.*s.%s%zu", MAX_NAME, slot->name, series, number);
  return name;
}

static bool is_temporary(const char *name) {
  if (strncmp(name, TEMPORARY_PREFIX, strlen(TEMPORARY_PREFIX)) != 0) return false;
  const char *digits = name + strlen(TEMPORARY_PREFIX);
  return strspn(digits, "0123456789abcdef") == TEMPORARY_DIGITS &&
         strcmp(digits + TEMPORARY_DIGITS, TEMPORARY_SUFFIX) == 0;
}

// For tidying up, whose own failure must not hide the outcome of the save.
static void discard(ms_folder *folder, const char *name) {
  ms_error ignored;
  if (*name) (void)folder->remove(folder, name, &ignored);
}

// Temporary names are never used twice. So if there is no other writer at any moment after the
// listing, each one listed was left by a writer that is gone.
static void sweep(ms_folder *folder) {
  ms_buffer names = {0};
  ms_error ignored;
  bool alone = !folder->is_alone;
  bool listed = folder->list(folder, &names, &ignored);
  MS_FOR_EACH_NAME(name, names) {
    if (!listed || !is_temporary(name)) continue;
    alone = alone || folder->is_alone(folder);
    if (!alone) break;
    discard(folder, name);
  }
  ms_buffer_free(&names);
}

ms_sighting ms_sighting_of(ms_span bytes) {
  return (ms_sighting){
      .known = true, .size = bytes.size, .checksum = libdeflate_crc32(0, bytes.at, bytes.size)};
}

static bool has_changed(const ms_sighting *sighting, ms_span bytes) {
  return sighting && sighting->known &&
         (sighting->size != bytes.size || sighting->checksum != ms_sighting_of(bytes).checksum);
}

// Judges a wrapped file by the one within it.
static bool judge(ms_verdict *verdict, const ms_store_slot *slot, ms_span bytes, ms_error *error) {
  ms_buffer file = ms_borrow(bytes);
  bool ok = ms_envelope_unwrap(&file, slot->reader.key, error) &&
            ms_judge(verdict, ms_span_of(&file), &slot->reader, error);
  if (ok && !file.borrowed) verdict->exposed = false;
  ms_buffer_free(&file);
  return ok;
}

static bool read_old(ms_folder *folder, const ms_store_slot *slot, old_file *old, ms_error *error) {
  if (!folder->read(folder, slot->name, slot->max_bytes, &old->bytes, error)) {
    return error->code == MS_FILE_NOT_FOUND;
  }
  ms_verdict verdict;
  if (!judge(&verdict, slot, ms_span_of(&old->bytes), error)) return false;
  if (verdict.blank) return true;
  old->whole = verdict.whole;
  old->gets_backup = verdict.whole && slot->backups > 0;
  old->changed = has_changed(slot->sighting, ms_span_of(&old->bytes));
  old->reason = reasons[verdict.origin];
  if (slot->lossy && (!old->reason || verdict.origin == MS_ORIGIN_LOCKED)) old->reason = LOSSY;
  if (old->changed && !old->reason) old->reason = CHANGED;
  return true;
}

static bool copy(ms_folder *folder, const char *from, const char *to, size_t max_bytes,
                 ms_error *error) {
  ms_buffer bytes = {0};
  bool ok = folder->read(folder, from, max_bytes, &bytes, error) &&
            folder->write(folder, to, bytes.data, bytes.size, error);
  ms_buffer_free(&bytes);
  return ok;
}

// Gives a file of a series another number, if it is there.
static bool renumber(ms_folder *folder, const ms_store_slot *slot, const char *series, size_t from,
                     size_t to, ms_error *error) {
  file_name source = numbered(slot, series, from);
  file_name target = numbered(slot, series, to);
  bool moved = folder->rename ? folder->rename(folder, source.text, target.text, error)
                              : copy(folder, source.text, target.text, slot->max_bytes, error);
  return moved || error->code == MS_FILE_NOT_FOUND;
}

static bool age_backups(ms_folder *folder, const ms_store_slot *slot, ms_error *error) {
  for (size_t generation = slot->backups; generation > 1; generation--) {
    if (!renumber(folder, slot, BACKUP, generation - 1, generation, error)) return false;
  }
  return true;
}

static bool stage(ms_folder *folder, ms_span bytes, file_name *name, ms_error *error) {
  uint64_t number = 0;
  if (!ms_os_random(&number, sizeof number, error)) return false;
  (void)snprintf(name->text, sizeof name->text, TEMPORARY_PREFIX "%0*" PRIx64 TEMPORARY_SUFFIX,
                 TEMPORARY_DIGITS, number);
  return folder->write(folder, name->text, bytes.at, bytes.size, error);
}

static bool commit(ms_folder *folder, file_name *staged, const char *name, ms_error *error) {
  if (!folder->rename(folder, staged->text, name, error)) return false;
  staged->text[0] = '\0';
  return true;
}

static bool sync_names(ms_folder *folder, ms_error *error) {
  return !folder->sync || folder->sync(folder, error);
}

// Either may be wrapped. With too little memory to tell, they differ.
static bool is_same_file(ms_span one, ms_span other, ms_key key) {
  ms_buffer a = ms_borrow(one);
  ms_buffer b = ms_borrow(other);
  ms_error ignored;
  bool same = ms_envelope_unwrap(&a, key, &ignored) && ms_envelope_unwrap(&b, key, &ignored) &&
              a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
  ms_buffer_free(&a);
  ms_buffer_free(&b);
  return same;
}

typedef struct {
  size_t copy; // the number of the file that has these bytes already, or 0
  size_t last; // the highest number in use, or 0
} series_survey;

// Reads by name and not from a listing, which may spell the slot's name in another case.
static bool survey_series(ms_folder *folder, const ms_store_slot *slot, const char *reason,
                          ms_span bytes, series_survey *survey, ms_error *error) {
  for (size_t number = 1; number <= MAX_SET_ASIDE && !survey->copy; number++) {
    file_name name = numbered(slot, reason, number);
    ms_buffer kept = {0};
    bool read = folder->read(folder, name.text, 2 * bytes.size + WRAPPING_ROOM, &kept, error);
    if (read && is_same_file(ms_span_of(&kept), bytes, slot->reader.key)) survey->copy = number;
    ms_buffer_free(&kept);
    if (read || error->code == MS_LIMIT_EXCEEDED) {
      survey->last = number;
    } else if (error->code != MS_FILE_NOT_FOUND) {
      return false;
    }
  }
  return true;
}

// A full series loses its second file. The first may be all that is left from before the trouble
// began, and the latest hold the most progress.
static bool make_room(ms_folder *folder, const ms_store_slot *slot, const char *reason,
                      ms_error *error) {
  for (size_t number = 2; number < MAX_SET_ASIDE; number++) {
    if (!renumber(folder, slot, reason, number + 1, number, error)) return false;
  }
  return true;
}

// The copy is durable, name and all, when this returns.
static bool set_aside(ms_folder *folder, const ms_store_slot *slot, const char *reason,
                      ms_span bytes, file_name *copied, ms_error *error) {
  series_survey survey = {0};
  if (!survey_series(folder, slot, reason, bytes, &survey, error)) return false;
  bool full = survey.last == MAX_SET_ASIDE;
  size_t next = full ? MAX_SET_ASIDE : survey.last + 1;
  file_name name = numbered(slot, reason, survey.copy ? survey.copy : next);
  if (copied) *copied = name;
  if (survey.copy) return sync_names(folder, error);
  if (!folder->rename) {
    if (full && !make_room(folder, slot, reason, error)) return false;
    if (folder->write(folder, name.text, bytes.at, bytes.size, error)) return true;
    discard(folder, name.text);
    return false;
  }
  file_name staged = {{0}};
  bool ok = stage(folder, bytes, &staged, error) &&
            (!full || make_room(folder, slot, reason, error)) &&
            commit(folder, &staged, name.text, error) && sync_names(folder, error);
  discard(folder, staged.text);
  return ok;
}

static bool set_aside_backup(ms_folder *folder, const ms_store_slot *slot, ms_error *error) {
  ms_buffer bytes = {0};
  bool ok = folder->read(folder, slot->lossy_backup, slot->max_bytes, &bytes, error)
                ? set_aside(folder, slot, LOSSY, ms_span_of(&bytes), NULL, error)
                : error->code == MS_FILE_NOT_FOUND;
  ms_buffer_free(&bytes);
  return ok;
}

// While the slot is damaged or gone, its newest backup is the player's save, and is judged as one.
static bool judge_backup(ms_folder *folder, const ms_store_slot *slot, ms_error *error) {
  file_name newest = numbered(slot, BACKUP, 1);
  ms_store_slot backup = *slot;
  backup.name = newest.text;
  backup.lossy = false;
  backup.sighting = NULL;
  old_file old = {0};
  bool ok =
      read_old(folder, &backup, &old, error) &&
      (!old.reason || set_aside(folder, slot, old.reason, ms_span_of(&old.bytes), NULL, error));
  ms_buffer_free(&old.bytes);
  return ok;
}

// Both files are on the disk before any name changes, so a full disk costs not even a backup. The
// backup is a copy of the bytes that were judged: the slot itself never leaves its place.
static bool replace(ms_folder *folder, const ms_store_slot *slot, ms_span bytes,
                    const old_file *old, ms_error *error) {
  file_name save = {{0}};
  file_name backup = {{0}};
  file_name newest = numbered(slot, BACKUP, 1);
  bool ok = stage(folder, bytes, &save, error);
  if (ok && old->gets_backup) {
    ok = stage(folder, ms_span_of(&old->bytes), &backup, error) &&
         age_backups(folder, slot, error) && commit(folder, &backup, newest.text, error);
  }
  ok = ok && commit(folder, &save, slot->name, error);
  discard(folder, backup.text);
  discard(folder, save.text);
  return ok;
}

// With no rename, the backup is finished before the slot is touched.
static bool overwrite(ms_folder *folder, const ms_store_slot *slot, ms_span bytes,
                      const old_file *old, ms_error *error) {
  file_name newest = numbered(slot, BACKUP, 1);
  ms_span before = ms_span_of(&old->bytes);
  if (old->gets_backup && !(age_backups(folder, slot, error) &&
                            folder->write(folder, newest.text, before.at, before.size, error))) {
    return false;
  }
  if (folder->write(folder, slot->name, bytes.at, bytes.size, error)) return true;
  ms_error ignored;
  if (old->gets_backup || old->reason) {
    (void)folder->write(folder, slot->name, before.at, before.size, &ignored);
  } else if (slot->backups > 0) { // it was absent or blank before
    discard(folder, slot->name);
  }
  return false;
}

// With no rename, a write that fails is followed by one of the bytes `before`.
static bool rewrite(ms_folder *folder, const char *name, ms_span bytes, ms_span before,
                    ms_error *error) {
  const ms_store_slot file = {.name = name};
  old_file old = {.bytes = ms_borrow(before), .reason = before.at ? CHANGED : NULL};
  return (folder->rename ? replace : overwrite)(folder, &file, bytes, &old, error);
}

// Whether the name is the slot's, a dot, a word and perhaps a number. `moonstow seal` leaves a
// ".bak" too.
static bool is_copy(const char *name, const ms_store_slot *slot) {
  size_t size = strlen(slot->name);
  if (strncmp(name, slot->name, size) != 0 || name[size] != '.') return false;
  ms_span word = {name + size + 1, strcspn(name + size + 1, "0123456789")};
  bool known = ms_span_is(word, BACKUP) || ms_span_is(word, LOSSY) || ms_span_is(word, CHANGED);
  for (size_t i = 0; i < sizeof reasons / sizeof *reasons; i++)
    known |= reasons[i] && ms_span_is(word, reasons[i]);
  return known && !word.at[word.size + strspn(word.at + word.size, "0123456789")];
}

static bool conceal(ms_folder *folder, const ms_store_slot *slot, const char *name,
                    ms_error *error) {
  ms_buffer bytes = {0};
  ms_buffer wrapped = {0};
  ms_verdict verdict = {0};
  bool ok = folder->read(folder, name, slot->max_bytes, &bytes, error) &&
            judge(&verdict, slot, ms_span_of(&bytes), error);
  ms_seal_contents contents = {.version = slot->reader.version,
                               .data = ms_span_of(&bytes),
                               .key = slot->reader.key,
                               .salt = slot->salt,
                               .wraps = true,
                               .max_bytes = SIZE_MAX};
  if (ok && verdict.exposed) {
    ok = ms_seal(&wrapped, &contents, error) &&
         rewrite(folder, name, ms_span_of(&wrapped), contents.data, error) &&
         sync_names(folder, error);
  }
  ms_buffer_free(&wrapped);
  ms_buffer_free(&bytes);
  return ok;
}

// It goes on past a copy that fails, and `error` is then the last failure.
static bool conceal_copies(ms_folder *folder, const ms_store_slot *slot, ms_error *error) {
  ms_buffer names = {0};
  ms_error failure;
  bool ok = folder->list(folder, &names, &failure);
  if (!ok) *error = failure;
  MS_FOR_EACH_NAME(name, names) {
    if (!is_copy(name, slot) || conceal(folder, slot, name, &failure)) continue;
    *error = failure;
    ok = false;
  }
  ms_buffer_free(&names);
  return ok;
}

static bool keep_what_would_be_lost(ms_folder *folder, const ms_store_slot *slot,
                                    const old_file *old, ms_error *notice, ms_error *error) {
  bool rests_on_backup = !old->whole && slot->backups > 0 && !slot->lossy_backup;
  file_name copied;
  bool ok = (!rests_on_backup || judge_backup(folder, slot, error)) &&
            (!slot->lossy_backup || set_aside_backup(folder, slot, error)) &&
            (!old->reason ||
             set_aside(folder, slot, old->reason, ms_span_of(&old->bytes), &copied, error));
  if (ok && old->changed) {
    ms_fail(notice, MS_IO_ERROR, 0,
            "the slot's file had changed since the game last read or wrote it, and is kept as %s",
            copied.text);
  }
  return ok;
}

bool ms_store(ms_folder *folder, const ms_store_slot *slot, ms_span bytes,
              ms_store_notices *notices, ms_error *error) {
  sweep(folder);
  old_file old = {0};
  bool ok = read_old(folder, slot, &old, error) &&
            keep_what_would_be_lost(folder, slot, &old, &notices->changed, error) &&
            (folder->rename ? replace : overwrite)(folder, slot, bytes, &old, error);
  bool was_concealed = slot->sighting->concealed && !old.reason;
  if (ok) *slot->sighting = ms_sighting_of(bytes);
  ms_buffer_free(&old.bytes);
  ok = ok && sync_names(folder, error);
  if (!ok && error->code == MS_FILE_NOT_FOUND) error->code = MS_IO_ERROR;
  if (ok && slot->conceals)
    slot->sighting->concealed = was_concealed || conceal_copies(folder, slot, &notices->exposed);
  return ok;
}

bool ms_store_file(ms_folder *folder, const char *name, ms_span bytes, ms_error *error) {
  sweep(folder);
  return rewrite(folder, name, bytes, (ms_span){0}, error) && sync_names(folder, error);
}

bool ms_store_remove(ms_folder *folder, const char *name, ms_error *error) {
  if (!folder->remove(folder, name, error)) return error->code == MS_FILE_NOT_FOUND;
  return sync_names(folder, error);
}
