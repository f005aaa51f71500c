#include "core/seal.h"

#include "core/base64.h"
#include "core/cipher.h"
#include "core/deflate.h"
#include "core/json_writer.h"
#include "core/number.h"
#include "core/signature.h"
#include "core/stable_ids.h"

enum { FRAME_ROOM = 64 }; // for what surrounds the data, so that the trailer forces no copy
enum { FIRST_FORMAT_WITH_LABELS = 3 }; // and with "salt" and "wraps"

static bool put(ms_buffer *out, const char *text) {
  return ms_buffer_append(out, text, strlen(text));
}

static bool put_member(ms_buffer *out, const char *opening, ms_span value) {
  return put(out, opening) && ms_buffer_append(out, value.at, value.size) && put(out, ",");
}

static bool put_count(ms_buffer *out, const char *opening, uint64_t count) {
  char digits[MS_NUMBER_ROOM];
  return put_member(out, opening, ms_span_between(digits, ms_format_uint64(digits, count)));
}

static bool put_base64(ms_buffer *out, ms_span bytes) {
  return put(out, "\"") && ms_base64_encode(out, bytes.at, bytes.size) && put(out, "\"");
}

static bool quote_type(ms_buffer *out, ms_span name, ms_error *error) {
  ms_code code = name.at ? ms_json_write_string(out, name.at, name.size) : MS_OK;
  if (code == MS_SERIALIZATION_FAILED) return ms_fail(error, code, 0, "the type is not UTF-8");
  return code == MS_OK || ms_fail_memory(error);
}

static bool put_signature(ms_buffer *out, const ms_seal_contents *contents, ms_span type) {
  ms_signed_parts parts = {contents->version, type, contents->meta, contents->uses, contents->data};
  ms_digest signature = ms_signature_of(&parts, contents->folder_key);
  return put(out, "\"signature\":\"") && put(out, signature.text) && put(out, "\",");
}

// A brace, and each label with a comma.
static bool write_labels(ms_buffer *out, const ms_seal_contents *contents, ms_error *error) {
  ms_buffer type = {0};
  bool ok = quote_type(&type, contents->type, error) &&
            ((put(out, "{") && (!type.size || put_member(out, "\"type\":", ms_span_of(&type))) &&
              (!contents->meta.at || put_member(out, "\"meta\":", contents->meta)) &&
              (!contents->uses.at || put_member(out, "\"uses\":", contents->uses)) &&
              (!contents->folder_key || put_signature(out, contents, ms_span_of(&type)))) ||
             ms_fail_memory(error));
  ms_buffer_free(&type);
  return ok;
}

static bool put_labels(ms_buffer *out, const ms_seal_contents *contents, ms_buffer *labels,
                       ms_error *error) {
  if (!contents->key.text.at || labels->size == 1) {
    return ms_buffer_append(out, labels->data + 1, labels->size - 1) || ms_fail_memory(error);
  }
  labels->data[labels->size - 1] = '}';
  return ms_encrypt(labels, contents->key, contents->salt, ms_span_of(out), error) &&
         ((put(out, "\"labels\":") && put_base64(out, ms_span_of(labels)) && put(out, ",")) ||
          ms_fail_memory(error));
}

static bool put_opening(ms_buffer *out, const ms_seal_contents *contents, bool has_labels) {
  int format = contents->format;
  if (contents->key.text.at && (has_labels || contents->salt.at || contents->wraps) &&
      format < FIRST_FORMAT_WITH_LABELS)
    format = FIRST_FORMAT_WITH_LABELS;
  return put_count(out, "{\"moonstow\":", (uint64_t)format) &&
         put_count(out, "\"version\":", contents->version) &&
         (!contents->wraps || put(out, "\"wraps\":true,")) &&
         (!contents->salt.at || put_member(out, "\"salt\":", contents->salt));
}

static bool put_encoding(ms_buffer *out, const ms_seal_contents *contents) {
  const char *encoding = ms_envelope_encoding(contents->compress, contents->key.text.at != NULL);
  return (!encoding || put_member(out, "\"encoding\":", (ms_span){encoding, strlen(encoding)})) &&
         (!contents->compress || put_count(out, "\"size\":", contents->data.size));
}

static bool put_head(ms_buffer *out, const ms_seal_contents *contents, ms_error *error) {
  ms_buffer labels = {0};
  bool ok = write_labels(&labels, contents, error) &&
            (put_opening(out, contents, labels.size > 1) || ms_fail_memory(error)) &&
            put_labels(out, contents, &labels, error) &&
            (put_encoding(out, contents) || ms_fail_memory(error));
  ms_buffer_free(&labels);
  return ok;
}

static bool fail_too_large(ms_error *error, size_t max_bytes) {
  return ms_fail(error, MS_LIMIT_EXCEEDED, 0, "the file would be larger than limits.bytes, %zu",
                 max_bytes);
}

// Refuses data that cannot fit before making room for it.
static bool start_data(ms_buffer *out, size_t size, size_t max_bytes, ms_error *error) {
  if (size > max_bytes) return fail_too_large(error, max_bytes);
  return (ms_buffer_reserve(out, size + FRAME_ROOM) && put(out, "\"data\":")) ||
         ms_fail_memory(error);
}

static bool put_bare_data(ms_buffer *out, const ms_seal_contents *contents, ms_error *error) {
  return start_data(out, contents->data.size, contents->max_bytes, error) &&
         (ms_buffer_append(out, contents->data.at, contents->data.size) || ms_fail_memory(error));
}

static bool pack(ms_buffer *out, const ms_seal_contents *contents, ms_span head, ms_error *error) {
  ms_span data = contents->data;
  if (contents->compress) {
    if (!ms_deflate(out, data, error)) return false;
  } else if (!ms_buffer_reserve(out, data.size + FRAME_ROOM) ||
             !ms_buffer_append(out, data.at, data.size)) {
    return ms_fail_memory(error);
  }
  return !contents->key.text.at || ms_encrypt(out, contents->key, contents->salt, head, error);
}

static bool put_packed_data(ms_buffer *out, const ms_seal_contents *contents, ms_error *error) {
  ms_buffer packed = {0};
  bool ok = pack(&packed, contents, ms_span_of(out), error) &&
            start_data(out, (packed.size + 2) / 3 * 4, contents->max_bytes, error) &&
            (put_base64(out, ms_span_of(&packed)) || ms_fail_memory(error));
  ms_buffer_free(&packed);
  return ok;
}

static bool put_checksum(ms_buffer *out) {
  const char blank[MS_CHECKSUM_SIZE] = {0};
  if (!put(out, MS_TRAILER_OPENING)) return false;
  size_t at = out->size;
  if (!ms_buffer_append(out, blank, sizeof blank) || !put(out, MS_TRAILER_CLOSING)) return false;
  ms_span hole = {out->data + at, MS_CHECKSUM_SIZE};
  ms_checksum_format(out->data + at, ms_checksum_compact(ms_span_of(out), hole));
  return true;
}

static bool indent(ms_buffer *file, size_t max_bytes, ms_error *error) {
  ms_buffer compact = *file;
  *file = (ms_buffer){0};
  bool ok = ms_json_indent(file, compact.data, compact.size, max_bytes) && put(file, "\n");
  ms_buffer_free(&compact);
  return ok || ms_fail(error, MS_LIMIT_EXCEEDED, 0,
                       "the indented file does not fit in memory or in limits.bytes");
}

static bool finish(ms_buffer *out, bool pretty, size_t max_bytes, ms_error *error) {
  if (!put_checksum(out)) return ms_fail_memory(error);
  if (pretty && !indent(out, max_bytes, error)) return false;
  return out->size <= max_bytes || fail_too_large(error, max_bytes);
}

bool ms_seal(ms_buffer *out, const ms_seal_contents *contents, ms_error *error) {
  bool packed = contents->compress || contents->key.text.at;
  ms_seal_contents sealed = *contents;
  ms_buffer stable = {0};
  bool ok = packed || !contents->pretty || ms_stabilize_ids(&stable, contents->data, error);
  if (stable.size) sealed.data = ms_span_of(&stable);
  ok = ok && put_head(out, &sealed, error) &&
       (packed ? put_packed_data : put_bare_data)(out, &sealed, error) &&
       finish(out, contents->pretty, contents->max_bytes, error);
  ms_buffer_free(&stable);
  return ok;
}

bool ms_reseal(ms_buffer *out, const ms_envelope *envelope, size_t max_bytes, ms_error *error) {
  ms_span data = envelope->members[MS_MEMBER_DATA];
  if (!ms_buffer_append(out, envelope->head.data, envelope->head.size) || !put(out, "\"data\":") ||
      !ms_squeeze(out, data)) {
    return ms_fail_memory(error);
  }
  size_t through_data = (size_t)(data.at + data.size - envelope->text.at);
  return finish(out, memchr(envelope->text.at, '\n', through_data) != NULL, max_bytes, error);
}
