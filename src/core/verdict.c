#include "core/verdict.h"

#include "core/envelope.h"

static bool is_blank(ms_span bytes) {
  size_t at = 0;
  while (at < bytes.size && bytes.at[at] == 0) at++;
  return at == bytes.size;
}

// A game's own JSON may have "data" and "checksum" too. A save that has lost only the name
// "moonstow" still has a version, and a checksum of our kind.
static bool is_ours(const ms_envelope *envelope) {
  return envelope->members[MS_MEMBER_FORMAT].at ||
         (envelope->state == MS_ENVELOPE_ALTERED && envelope->members[MS_MEMBER_VERSION].at);
}

// For a file that is not blank. It does not try the key.
static ms_origin origin_of(const ms_envelope *envelope, const ms_reader *reader) {
  if (!is_ours(envelope)) return MS_ORIGIN_FOREIGN;
  if (ms_envelope_is_too_new(envelope)) return MS_ORIGIN_NEWER;
  ms_envelope_header header;
  ms_error damage;
  if (envelope->state == MS_ENVELOPE_BROKEN || !ms_envelope_read_header(envelope, &header, &damage))
    return MS_ORIGIN_DAMAGED;
  if (header.version != reader->version)
    return header.version > reader->version ? MS_ORIGIN_NEWER : MS_ORIGIN_OLDER;
  if (envelope->state != MS_ENVELOPE_INTACT) return MS_ORIGIN_DAMAGED;
  bool lacks_key = reader->key.text.at && !header.encrypted && !reader->accept_plain;
  return lacks_key ? MS_ORIGIN_LOCKED : MS_ORIGIN_OWN;
}

// The labels are short, so they are tried in place of the data if they are encrypted.
static bool try_key(ms_envelope *envelope, ms_key key, ms_error *error) {
  if (envelope->members[MS_MEMBER_LABELS].at) return ms_envelope_unlock(envelope, key, error);
  ms_buffer data = {0};
  bool opens = ms_envelope_decrypt(envelope, key, &data, error);
  ms_buffer_free(&data);
  return opens;
}

static bool judge_encryption(ms_verdict *verdict, ms_envelope *envelope, ms_key key,
                             ms_error *error) {
  const ms_span *members = envelope->members;
  ms_span encoding = members[MS_MEMBER_ENCODING];
  bool encrypted =
      members[MS_MEMBER_FORMAT].at && (ms_span_is(encoding, ms_envelope_encoding(false, true)) ||
                                       ms_span_is(encoding, ms_envelope_encoding(true, true)));
  verdict->exposed = !verdict->blank && !encrypted;
  if (!encrypted) return true;
  bool has_clear_labels =
      members[MS_MEMBER_TYPE].at || members[MS_MEMBER_META].at || members[MS_MEMBER_USES].at;
  verdict->exposed = has_clear_labels;
  if (envelope->state != MS_ENVELOPE_INTACT || try_key(envelope, key, error)) return true;
  verdict->exposed = false;
  if (verdict->origin == MS_ORIGIN_OWN) verdict->origin = MS_ORIGIN_LOCKED;
  return !ms_is_lack_of_memory(error);
}

bool ms_judge(ms_verdict *verdict, ms_span bytes, const ms_reader *reader, ms_error *error) {
  ms_envelope envelope = {0};
  bool ok = ms_envelope_scan(&envelope, bytes, false, error);
  verdict->blank = is_blank(bytes);
  verdict->origin = verdict->blank ? MS_ORIGIN_OWN : origin_of(&envelope, reader);
  ok = ok && judge_encryption(verdict, &envelope, reader->key, error);
  verdict->whole = envelope.state == MS_ENVELOPE_INTACT ||
                   (envelope.state == MS_ENVELOPE_UNSEALED && ms_envelope_is_too_new(&envelope));
  if (ok && envelope.state == MS_ENVELOPE_ABSENT && reader->accept_plain) {
    ms_json_tape tape = {0};
    verdict->whole = ms_envelope_check_syntax(&envelope, SIZE_MAX, &tape, error);
    ms_json_tape_free(&tape);
    ok = verdict->whole || error->code == MS_PARSE_ERROR;
  }
  ms_envelope_free(&envelope);
  return ok;
}
