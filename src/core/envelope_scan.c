// Finds an envelope's members and tests its checksum, without parsing the data.
#include "core/encoding.h"
#include "core/envelope.h"
#include "core/scan.h"
#include "core/utf8.h"

static const char *const member_names[MS_MEMBERS] = {
    [MS_MEMBER_FORMAT] = "\"moonstow\"",   [MS_MEMBER_VERSION] = "\"version\"",
    [MS_MEMBER_TYPE] = "\"type\"",         [MS_MEMBER_META] = "\"meta\"",
    [MS_MEMBER_USES] = "\"uses\"",         [MS_MEMBER_ENCODING] = "\"encoding\"",
    [MS_MEMBER_SIZE] = "\"size\"",         [MS_MEMBER_DATA] = "\"data\"",
    [MS_MEMBER_CHECKSUM] = "\"checksum\"", [MS_MEMBER_WRAPS] = "\"wraps\"",
    [MS_MEMBER_SALT] = "\"salt\"",         [MS_MEMBER_SIGNATURE] = "\"signature\"",
    [MS_MEMBER_LABELS] = "\"labels\"",
};

enum {
  OPENING_SIZE = sizeof MS_TRAILER_OPENING - 1,
  TRAILER_SIZE = OPENING_SIZE + MS_CHECKSUM_SIZE + sizeof MS_TRAILER_CLOSING - 1,
};

typedef struct {
  ms_envelope *envelope;
  ms_span json; // the text less its byte order mark and the space around it
  const char *at;
  const char *end;
  bool head_only;
  bool out_of_memory;
} scanner;

static void skip_space(scanner *s) {
  while (s->at < s->end && ms_is_space(*s->at)) s->at++;
}

static bool take(scanner *s, char wanted) {
  if (s->at == s->end || *s->at != wanted) return false;
  s->at++;
  skip_space(s);
  return true;
}

// Only counts brackets: what lies between them is for the checksum and the parser to judge.
static const char *skip_nested(const char *at, const char *end) {
  for (size_t depth = 0; at && at < end;) {
    char c = *at++;
    if (c == '"') at = ms_skip_string(at, end);
    if (c == ' ') at = ms_skip_blanks(at, end);
    if (c == '{' || c == '[') depth++;
    if ((c == '}' || c == ']') && --depth == 0) return at;
  }
  return NULL;
}

static const char *skip_value(const char *at, const char *end) {
  if (at == end) return NULL;
  if (*at == '"') return ms_skip_string(at + 1, end);
  if (*at == '{' || *at == '[') return skip_nested(at, end);
  if (!ms_is_bare(*at)) return NULL;
  while (at < end && ms_is_bare(*at)) at++;
  return at;
}

static bool take_value(scanner *s, ms_span *value) {
  const char *end = skip_value(s->at, s->end);
  if (!end) return false;
  *value = ms_span_between(s->at, end);
  s->at = end;
  skip_space(s);
  return true;
}

static ms_envelope_member member_named(ms_span name) {
  ms_envelope_member member = 0;
  while (member < MS_MEMBERS && !ms_span_is(name, member_names[member])) member++;
  return member;
}

static bool holds_checksum(ms_span hole, uint32_t checksum) {
  char expected[MS_CHECKSUM_SIZE];
  ms_checksum_format(expected, checksum);
  return hole.size == sizeof expected && memcmp(hole.at, expected, sizeof expected) == 0;
}

// A compact file that is as it was written matches its checksum byte for byte. Its data then runs
// up to the trailer, and needs no scan.
static bool take_untouched_data(scanner *s) {
  if (s->end - s->at <= TRAILER_SIZE) return false;
  const char *trailer = s->end - TRAILER_SIZE;
  ms_span hole = {trailer + OPENING_SIZE, MS_CHECKSUM_SIZE};
  if (!ms_span_is((ms_span){trailer, OPENING_SIZE}, MS_TRAILER_OPENING) ||
      !ms_span_is(ms_span_between(hole.at + hole.size, s->end), MS_TRAILER_CLOSING) ||
      !holds_checksum(hole, ms_checksum_compact(s->json, hole))) {
    return false;
  }
  s->envelope->members[MS_MEMBER_DATA] = ms_span_between(s->at, trailer);
  return true;
}

// A tool that reorders members may put "meta" after the data.
static bool has_seen_any_meta(const ms_envelope *envelope) {
  const char format[] = "{\"moonstow\":";
  const char version[] = ",\"version\":"; // after one digit
  const ms_buffer *head = &envelope->head;
  return envelope->members[MS_MEMBER_META].at ||
         (head->size >= sizeof format + sizeof version &&
          memcmp(head->data, format, sizeof format - 1) == 0 &&
          memcmp(head->data + sizeof format, version, sizeof version - 1) == 0);
}

// True if the scan can end here, at the start of the data.
static bool stop_at_data(scanner *s) {
  ms_envelope *envelope = s->envelope;
  bool head_only = s->head_only && !envelope->members[MS_MEMBER_WRAPS].at; // which has no head
  if (!envelope->members[MS_MEMBER_FORMAT].at || !envelope->members[MS_MEMBER_VERSION].at ||
      envelope->members[MS_MEMBER_DATA].at ||
      !(head_only ? has_seen_any_meta(envelope) : take_untouched_data(s))) {
    return false;
  }
  envelope->state = head_only ? MS_ENVELOPE_UNREAD : MS_ENVELOPE_INTACT;
  return true;
}

static bool keep_member(scanner *s, ms_envelope_member member, ms_span name, ms_span value) {
  ms_envelope *envelope = s->envelope;
  if (member < MS_MEMBERS) {
    if (envelope->members[member].at) envelope->repeated = member_names[member];
    envelope->members[member] = value;
  }
  if (member == MS_MEMBER_LABELS) envelope->before_labels = envelope->head.size;
  if (member == MS_MEMBER_DATA || member == MS_MEMBER_CHECKSUM) return true;
  s->out_of_memory =
      !ms_squeeze(&envelope->head, ms_span_between(name.at, value.at + value.size)) ||
      !ms_buffer_append(&envelope->head, ",", 1);
  return !s->out_of_memory;
}

// True if it reaches the end of the object, and that is the end of the text.
static bool scan_members(scanner *s) {
  if (!take(s, '{')) return false;
  do {
    ms_span name;
    ms_span value;
    if (!take_value(s, &name) || *name.at != '"' || !take(s, ':')) return false;
    ms_envelope_member member = member_named(name);
    if (member == MS_MEMBER_DATA && stop_at_data(s)) return false;
    if (!take_value(s, &value) || !keep_member(s, member, name, value)) return false;
  } while (take(s, ','));
  return take(s, '}') && s->at == s->end;
}

static ms_envelope_state judge(const scanner *s, bool complete) {
  const ms_span *members = s->envelope->members;
  ms_span checksum = members[MS_MEMBER_CHECKSUM];
  if (!members[MS_MEMBER_FORMAT].at && !(members[MS_MEMBER_DATA].at && checksum.at)) {
    return MS_ENVELOPE_ABSENT;
  }
  if (!complete) return MS_ENVELOPE_BROKEN;
  const char prefix[] = "\"" MS_CHECKSUM_PREFIX;
  if (checksum.size < sizeof prefix || memcmp(checksum.at, prefix, sizeof prefix - 1) != 0) {
    return MS_ENVELOPE_UNSEALED;
  }
  ms_span hole = {checksum.at + 1, checksum.size - 2};
  bool matches = holds_checksum(hole, ms_checksum_spaced(s->json, hole));
  return matches ? MS_ENVELOPE_INTACT : MS_ENVELOPE_ALTERED;
}

// UTF-16 that is malformed stays as it is, for the parser to explain.
static bool find_text(ms_envelope *envelope, ms_span bytes, ms_error *error) {
  envelope->text = bytes;
  if (ms_detect_encoding(bytes.at, bytes.size) != MS_UTF16) return true;
  if (!ms_transcode_utf16(&envelope->transcoded, bytes.at, bytes.size, error)) {
    return error->code == MS_PARSE_ERROR;
  }
  envelope->text = ms_span_of(&envelope->transcoded);
  return true;
}

static scanner start_scanner(ms_envelope *envelope, bool head_only) {
  ms_span text = envelope->text;
  scanner s = {.envelope = envelope, .head_only = head_only, .end = text.at + text.size};
  s.at = text.at + ms_utf8_bom_size(text.at, text.size);
  skip_space(&s);
  while (s.end > s.at && ms_is_space(s.end[-1])) s.end--;
  s.json = ms_span_between(s.at, s.end);
  return s;
}

bool ms_envelope_scan(ms_envelope *envelope, ms_span bytes, bool head_only, ms_error *error) {
  if (!find_text(envelope, bytes, error)) return false;
  if (!ms_buffer_append(&envelope->head, "{", 1)) return ms_fail_memory(error);
  scanner s = start_scanner(envelope, head_only);
  bool complete = scan_members(&s);
  if (s.out_of_memory) return ms_fail_memory(error);
  if (envelope->state == MS_ENVELOPE_ABSENT) envelope->state = judge(&s, complete);
  return true;
}

void ms_envelope_free(ms_envelope *envelope) {
  ms_buffer_free(&envelope->head);
  ms_buffer_free(&envelope->labels);
  ms_buffer_free(&envelope->transcoded);
}
