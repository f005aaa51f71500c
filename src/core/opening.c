#include "core/opening.h"

#include "core/os/os.h"

static bool read_file(ms_opening *opening, ms_error *error) {
  if (!opening->path) return true;
  ms_buffer *file = &opening->file;
  if (!ms_os_read(opening->path, opening->limits.max_bytes, file, error)) return false;
  if (!ms_buffer_reserve(file, 1)) return false;
  file->data[file->size] = '\0';
  return true;
}

static void find_standing(ms_opening *opening, ms_span data, ms_error *error) {
  ms_os_folder opened;
  if (!opening->dir || !opening->envelope.members[MS_MEMBER_SIGNATURE].at ||
      !ms_os_folder_open(&opened, opening->dir, error))
    return;
  opening->has_standing =
      ms_find_standing(&opened.folder, &opening->envelope, data, &opening->standing, error);
  ms_os_folder_close(&opened);
}

static bool open_data(ms_opening *opening, bool is_packed, ms_error *error) {
  const ms_envelope *envelope = &opening->envelope;
  ms_buffer *unpacked = &opening->unpacked;
  ms_span text = envelope->text;
  ms_span data = envelope->members[MS_MEMBER_DATA];
  if (is_packed) {
    if (!ms_envelope_unpack(envelope, opening->key, opening->limits.max_bytes, unpacked, error) ||
        !ms_buffer_reserve(unpacked, 1))
      return false;
    unpacked->data[unpacked->size] = '\0';
    text = data = ms_span_of(unpacked);
  }
  find_standing(opening, data, error);
  return ms_json_parse(&opening->tape, text.at, text.size, (size_t)(data.at - text.at),
                       &opening->limits, error) &&
         ms_index_tape(&opening->index, &opening->tape, error);
}

void ms_opening_run(ms_opening *opening) {
  ms_envelope *envelope = &opening->envelope;
  ms_envelope_header header;
  ms_error error;
  if (!read_file(opening, &error)) return;
  opening->reached = MS_OPENED_FILE;
  if (!ms_envelope_scan(envelope, ms_span_of(&opening->file), false, &error) ||
      envelope->state != MS_ENVELOPE_INTACT || envelope->members[MS_MEMBER_WRAPS].at ||
      !ms_envelope_read_header(envelope, &header, &error) ||
      !ms_envelope_unlock(envelope, opening->key, &error))
    return;
  opening->reached = MS_OPENED_ENVELOPE;
  if (open_data(opening, header.compressed || header.encrypted, &error))
    opening->reached = MS_OPENED_DATA;
}

void ms_opening_free(ms_opening *opening) {
  ms_index_free(&opening->index);
  ms_json_tape_free(&opening->tape);
  ms_envelope_free(&opening->envelope);
  ms_buffer_free(&opening->unpacked);
  ms_buffer_free(&opening->file);
  opening->reached = MS_OPENED_NOTHING;
}
