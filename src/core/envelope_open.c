// Checks what a scan found, and undoes the encoding of the data.
#include <inttypes.h>

#include "core/base64.h"
#include "core/cipher.h"
#include "core/deflate.h"
#include "core/envelope.h"
#include "core/scan.h"

enum { MAX_DIGITS = 15 }; // what every Lua holds exactly

const char *ms_envelope_encoding(bool compressed, bool encrypted) {
  if (!encrypted) return compressed ? "\"deflate\"" : NULL;
  return compressed ? "\"deflate+xchacha20poly1305\"" : "\"xchacha20poly1305\"";
}

bool ms_envelope_check_syntax(const ms_envelope *envelope, size_t max_depth, ms_json_tape *tape,
                              ms_error *error) {
  ms_json_options options = {.max_bytes = SIZE_MAX, .max_depth = max_depth};
  return ms_json_parse(tape, envelope->text.at, envelope->text.size, 0, &options, error);
}

static bool read_count(ms_span digits, uint64_t *count) {
  *count = 0;
  for (size_t i = 0; i < digits.size; i++) {
    if (!ms_is_digit(digits.at[i]) || i == MAX_DIGITS) return false;
    *count = *count * 10 + (uint64_t)(digits.at[i] - '0');
  }
  return digits.size > 0;
}

bool ms_envelope_is_too_new(const ms_envelope *envelope) {
  uint64_t format = 0;
  return read_count(envelope->members[MS_MEMBER_FORMAT], &format) && format > MS_ENVELOPE_FORMAT;
}

static bool fail_too_new(const ms_envelope *envelope, ms_error *error) {
  ms_span format = envelope->members[MS_MEMBER_FORMAT];
  bool altered = envelope->state == MS_ENVELOPE_ALTERED;
  return ms_fail(error, MS_VERSION_TOO_NEW, 0,
                 "the save is in format %.*s, and this moonstow reads up to format %d%s",
                 (int)format.size, format.at, MS_ENVELOPE_FORMAT,
                 altered ? "; it may be damaged instead, as its checksum does not match" : "");
}

static bool expect(bool holds, const char *what, ms_error *error) {
  return holds || ms_fail(error, MS_CORRUPT, 0, "the envelope is damaged: expected %s", what);
}

static bool is_string(ms_span value) {
  return value.size >= 2 && value.at[0] == '"' && value.at[value.size - 1] == '"';
}

static bool read_encoding(const ms_span *members, ms_envelope_header *header, ms_error *error) {
  ms_span name = members[MS_MEMBER_ENCODING];
  if (!name.at) return true;
  bool both = ms_span_is(name, ms_envelope_encoding(true, true));
  header->compressed = both || ms_span_is(name, ms_envelope_encoding(true, false));
  header->encrypted = both || ms_span_is(name, ms_envelope_encoding(false, true));
  return expect(header->compressed || header->encrypted, "a known \"encoding\"", error) &&
         expect(!header->compressed || read_count(members[MS_MEMBER_SIZE], &header->size),
                "a whole number as \"size\"", error);
}

bool ms_envelope_read_header(const ms_envelope *envelope, ms_envelope_header *header,
                             ms_error *error) {
  const ms_span *members = envelope->members;
  *header = (ms_envelope_header){0};
  if (ms_envelope_is_too_new(envelope)) return fail_too_new(envelope, error);
  if (envelope->repeated) {
    return ms_fail(error, MS_CORRUPT, 0, "the envelope has %s twice", envelope->repeated);
  }
  return expect(read_count(members[MS_MEMBER_FORMAT], &header->format) && header->format > 0,
                "a format as \"moonstow\"", error) &&
         expect(read_count(members[MS_MEMBER_VERSION], &header->version),
                "a whole number as \"version\"", error) &&
         expect(!members[MS_MEMBER_TYPE].at || is_string(members[MS_MEMBER_TYPE]),
                "a string as \"type\"", error) &&
         expect(members[MS_MEMBER_DATA].at || envelope->state == MS_ENVELOPE_UNREAD,
                "a member \"data\"", error) &&
         (envelope->state == MS_ENVELOPE_UNREAD || read_encoding(members, header, error));
}

// Some JSON writers, lua-cjson among them, put a backslash before each '/'.
static bool decode_base64(ms_span text, ms_buffer *out, ms_error *error) {
  if (!memchr(text.at, '\\', text.size)) return ms_base64_decode(out, text.at, text.size, error);
  ms_buffer bare = {0};
  if (!ms_buffer_reserve(&bare, text.size)) return ms_fail_memory(error);
  for (size_t i = 0; i < text.size; i++) {
    if (text.at[i] == '\\' && i + 1 < text.size && text.at[i + 1] == '/') continue;
    bare.data[bare.size++] = text.at[i];
  }
  bool ok = ms_base64_decode(out, bare.data, bare.size, error);
  ms_buffer_free(&bare);
  return ok;
}

static bool read_base64(ms_span value, const char *what, ms_buffer *out, ms_error *error) {
  if (is_string(value)) {
    if (decode_base64((ms_span){value.at + 1, value.size - 2}, out, error)) return true;
    if (error->code == MS_LIMIT_EXCEEDED) return false;
  }
  return expect(false, what, error);
}

static bool decrypt(const ms_envelope *envelope, ms_key key, size_t context_size, ms_buffer *bytes,
                    ms_error *error) {
  if (!key.text.at) {
    return ms_fail(error, MS_DECRYPT_FAILED, 0, "the save is encrypted, and no key was given");
  }
  ms_span context = {envelope->head.data, context_size};
  if (!ms_decrypt(bytes, key, envelope->members[MS_MEMBER_SALT], context, error)) return false;
  bytes->data[bytes->size] = '\0'; // where the tag was
  return true;
}

bool ms_envelope_unlock(ms_envelope *envelope, ms_key key, ms_error *error) {
  ms_span encrypted = envelope->members[MS_MEMBER_LABELS];
  if (!encrypted.at || envelope->state == MS_ENVELOPE_ABSENT) return true;
  ms_envelope labels = {0};
  bool ok = read_base64(encrypted, "base64 as \"labels\"", &envelope->labels, error) &&
            decrypt(envelope, key, envelope->before_labels, &envelope->labels, error) &&
            ms_envelope_scan(&labels, ms_span_of(&envelope->labels), false, error) &&
            expect(!labels.transcoded.data, "UTF-8 in \"labels\"", error);
  for (int member = MS_MEMBER_TYPE; member <= MS_MEMBER_SIGNATURE; member++)
    envelope->members[member] = ok ? labels.members[member] : (ms_span){0};
  ms_envelope_free(&labels);
  return ok;
}

static bool inflate_in_place(ms_buffer *bytes, size_t size, ms_error *error) {
  ms_buffer stream = *bytes;
  *bytes = (ms_buffer){0};
  bool ok = ms_inflate(bytes, ms_span_of(&stream), size, error);
  ms_buffer_free(&stream);
  return ok;
}

static bool read_data(const ms_envelope *envelope, ms_buffer *out, ms_error *error) {
  return read_base64(envelope->members[MS_MEMBER_DATA], "base64 as \"data\"", out, error);
}

bool ms_envelope_decrypt(const ms_envelope *envelope, ms_key key, ms_buffer *out, ms_error *error) {
  return read_data(envelope, out, error) && decrypt(envelope, key, envelope->head.size, out, error);
}

bool ms_envelope_unpack(const ms_envelope *envelope, ms_key key, size_t max_bytes, ms_buffer *out,
                        ms_error *error) {
  ms_envelope_header header;
  if (!ms_envelope_read_header(envelope, &header, error)) return false;
  if (header.size > max_bytes) {
    return ms_fail(error, MS_LIMIT_EXCEEDED, 0,
                   "the data inflates to %" PRIu64 " bytes, and limits.bytes is %zu", header.size,
                   max_bytes);
  }
  return (header.encrypted ? ms_envelope_decrypt(envelope, key, out, error)
                           : read_data(envelope, out, error)) &&
         expect(!envelope->members[MS_MEMBER_WRAPS].at, "data, and not a wrapped file", error) &&
         (!header.compressed || inflate_in_place(out, (size_t)header.size, error));
}

bool ms_envelope_unwrap(ms_buffer *file, ms_key key, ms_error *error) {
  if (!key.text.at) return true;
  ms_envelope envelope = {0};
  ms_buffer inner = {0};
  bool ok = ms_envelope_scan(&envelope, ms_span_of(file), true, error);
  bool wraps = ok && envelope.members[MS_MEMBER_WRAPS].at;
  if (wraps && ms_envelope_decrypt(&envelope, key, &inner, error)) {
    ms_buffer outer = *file;
    *file = inner;
    inner = outer;
  } else if (wraps) {
    ok = !ms_is_lack_of_memory(error);
  }
  ms_buffer_free(&inner);
  ms_envelope_free(&envelope);
  return ok;
}
