#include "core/signature.h"

#include <stdio.h>

#include "core/number.h"
#include "core/os/os.h"
#include "core/store.h"
#include "core/utf8.h"

// slots/names.lua keeps slots from taking such a name.
#define KEY_FILE_PREFIX "moonstow-key-"
#define SAVE_SUFFIX ".save"

enum { MAX_KEY_FILE = 1 << 24, NAME_DIGITS = 16, LAST_UNSIGNED_FORMAT = 2 };

// What the files of a folder's keys hold.
typedef struct {
  ms_buffer names;   // of all that the folder has
  ms_buffer keys;    // of ms_digest
  ms_buffer earlier; // of ms_digest: the unsigned files that they vouch for
  bool has_damaged;
} keyring;

static void add_json(ms_hasher *hasher, ms_span json, bool squeezes) {
  while (squeezes && json.size) ms_hasher_add(hasher, ms_take_run(&json));
  ms_hasher_add(hasher, json);
}

static ms_digest digest_of_parts(const ms_signed_parts *parts, bool squeezes) {
  char digits[MS_NUMBER_ROOM];
  const ms_span texts[] = {ms_span_between(digits, ms_format_uint64(digits, parts->version)),
                           parts->type, parts->meta, parts->uses, parts->data};
  ms_hasher hasher;
  ms_hasher_start(&hasher, (ms_span){0});
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
    add_json(&hasher, texts[i], squeezes);
    ms_hasher_add(&hasher, (ms_span){"", 1});
  }
  return ms_hasher_finish(&hasher);
}

static ms_digest sign(const ms_digest *digest, const ms_digest *folder_key) {
  return ms_digest_of(ms_digest_span(folder_key), ms_digest_span(digest));
}

ms_digest ms_signature_of(const ms_signed_parts *parts, const ms_digest *folder_key) {
  ms_digest digest = digest_of_parts(parts, false);
  return sign(&digest, folder_key);
}

static ms_digest digest_of_file(const ms_envelope *envelope) {
  ms_span text = envelope->text;
  ms_hasher hasher;
  ms_hasher_start(&hasher, (ms_span){0});
  add_json(&hasher,
           ms_span_between(text.at + ms_utf8_bom_size(text.at, text.size), text.at + text.size),
           true);
  return ms_hasher_finish(&hasher);
}

static bool may_be_earlier(const ms_envelope *envelope) {
  ms_envelope_header header = {0};
  ms_error damage;
  return !envelope->members[MS_MEMBER_SIGNATURE].at &&
         (envelope->state == MS_ENVELOPE_ABSENT ||
          (ms_envelope_read_header(envelope, &header, &damage) &&
           header.format <= LAST_UNSIGNED_FORMAT));
}

static bool is_key_file(const char *name) {
  return strncmp(name, KEY_FILE_PREFIX, strlen(KEY_FILE_PREFIX)) == 0;
}

static bool is_digest(const ms_json_node *node) {
  return node->kind == MS_JSON_STRING && node->size == MS_DIGEST_DIGITS;
}

static bool add_digest(ms_buffer *list, const ms_json_tape *tape, const ms_json_node *node) {
  ms_digest digest = {{0}};
  memcpy(digest.text, ms_json_string(tape, node), MS_DIGEST_DIGITS);
  return ms_buffer_append(list, &digest, sizeof digest);
}

// False if memory runs out.
static bool add_members(keyring *ring, const ms_json_tape *tape) {
  ms_json_node *root = ms_json_root(tape);
  ms_json_node *name = root + 1;
  for (uint32_t i = 0; root->kind == MS_JSON_OBJECT && i < root->count; i++) {
    ms_span member = {ms_json_string(tape, name), name->size};
    ms_json_node *value = name + 1;
    name = ms_json_skip(value);
    ms_buffer *list = ms_span_is(member, "key") ? &ring->keys : &ring->earlier;
    for (; value < name; value++) {
      if (is_digest(value) && !add_digest(list, tape, value)) return false;
    }
  }
  return true;
}

// A key that cannot be read just now is a failure, so that no save is called a stranger's for it.
static bool read_key_file(ms_folder *folder, const char *name, keyring *ring, ms_error *error) {
  ms_buffer bytes = {0};
  ms_json_tape tape = {0};
  ms_json_options options = {.max_bytes = SIZE_MAX, .max_depth = 2};
  size_t before = ring->keys.size;
  bool ok = folder->read(folder, name, MAX_KEY_FILE, &bytes, error);
  if (ok && ms_json_parse(&tape, bytes.data, bytes.size, 0, &options, error)) {
    ok = add_members(ring, &tape) || ms_fail_memory(error);
  } else {
    ok = error->code != MS_IO_ERROR && !ms_is_lack_of_memory(error);
  }
  ring->has_damaged |= ring->keys.size == before;
  ms_json_tape_free(&tape);
  ms_buffer_free(&bytes);
  return ok;
}

static bool read_keyring(ms_folder *folder, keyring *ring, ms_error *error) {
  if (!folder->list(folder, &ring->names, error)) return error->code == MS_FILE_NOT_FOUND;
  MS_FOR_EACH_NAME(name, ring->names) {
    if (is_key_file(name) && !read_key_file(folder, name, ring, error)) return false;
  }
  return true;
}

static void free_keyring(keyring *ring) {
  ms_buffer_free(&ring->names);
  ms_buffer_free(&ring->keys);
  ms_buffer_free(&ring->earlier);
}

static bool has_no_key_file(const keyring *ring) {
  return !ring->keys.size && !ring->has_damaged;
}

static bool put(ms_buffer *out, const char *text) {
  return ms_buffer_append(out, text, strlen(text));
}

// Appends the file's digest to a JSON list. What cannot be read as a save is passed over.
static bool list_earlier(ms_folder *folder, const char *name, ms_key key, size_t max_bytes,
                         ms_buffer *list, ms_error *error) {
  ms_buffer bytes = {0};
  ms_envelope envelope = {0};
  bool ok = folder->read(folder, name, max_bytes, &bytes, error) &&
            ms_envelope_unwrap(&bytes, key, error) &&
            ms_envelope_scan(&envelope, ms_span_of(&bytes), false, error);
  if (ok && may_be_earlier(&envelope)) {
    ms_digest digest = digest_of_file(&envelope);
    ok = (put(list, list->data[list->size - 1] == '[' ? "\"" : ",\"") && put(list, digest.text) &&
          put(list, "\"")) ||
         ms_fail_memory(error);
  }
  ms_envelope_free(&envelope);
  ms_buffer_free(&bytes);
  return ok || !ms_is_lack_of_memory(error);
}

static bool make_key(ms_folder *folder, const keyring *ring, ms_key key, size_t max_bytes,
                     ms_digest *made, ms_error *error) {
  char seed[MS_SECRET_SIZE];
  if (!ms_os_random(seed, sizeof seed, error)) return false;
  *made = ms_digest_of((ms_span){0}, (ms_span){seed, sizeof seed});
  ms_buffer text = {0};
  bool ok =
      (put(&text, "{\"key\":\"") && put(&text, made->text) && put(&text, "\",\"earlier\":[")) ||
      ms_fail_memory(error);
  MS_FOR_EACH_NAME(name, ring->names) {
    if (!ok || !has_no_key_file(ring)) break;
    ok = !strstr(name, SAVE_SUFFIX) || list_earlier(folder, name, key, max_bytes, &text, error);
  }
  char name[sizeof KEY_FILE_PREFIX + NAME_DIGITS + sizeof SAVE_SUFFIX];
  ms_digest id = ms_digest_of((ms_span){0}, ms_digest_span(made));
  (void)snprintf(name, sizeof name, KEY_FILE_PREFIX "%.*s" SAVE_SUFFIX, NAME_DIGITS, id.text);
  ok = ok && (put(&text, "]}\n") || ms_fail_memory(error)) &&
       ms_store_file(folder, name, ms_span_of(&text), error);
  ms_buffer_free(&text);
  return ok;
}

bool ms_need_folder_key(ms_folder *folder, ms_key key, size_t max_bytes, ms_digest *folder_key,
                        ms_error *error) {
  keyring ring = {0};
  bool ok = read_keyring(folder, &ring, error);
  if (ring.keys.size) {
    *folder_key = MS_ARRAY(ms_digest, ring.keys)[0];
    ok = true;
  } else if (ok) {
    ok = make_key(folder, &ring, key, max_bytes, folder_key, error);
  }
  free_keyring(&ring);
  return ok;
}

static bool is_signed_by(const keyring *ring, ms_digest digest, ms_span quoted) {
  for (size_t i = 0; i < MS_COUNT(ms_digest, ring->keys); i++) {
    ms_digest signature = sign(&digest, MS_ARRAY(ms_digest, ring->keys) + i);
    if (quoted.size == MS_DIGEST_DIGITS + 2 &&
        memcmp(quoted.at + 1, signature.text, MS_DIGEST_DIGITS) == 0)
      return true;
  }
  return false;
}

static bool is_listed(const keyring *ring, ms_digest digest) {
  for (size_t i = 0; i < MS_COUNT(ms_digest, ring->earlier); i++) {
    if (strcmp(MS_ARRAY(ms_digest, ring->earlier)[i].text, digest.text) == 0) return true;
  }
  return false;
}

static ms_standing standing_in(const keyring *ring, const ms_envelope *envelope, ms_span data) {
  const ms_span *members = envelope->members;
  ms_span signature = members[MS_MEMBER_SIGNATURE];
  ms_envelope_header header;
  ms_error damage;
  if (may_be_earlier(envelope) &&
      (has_no_key_file(ring) || (ring->earlier.size && is_listed(ring, digest_of_file(envelope)))))
    return MS_STANDING_EARLIER;
  if (signature.at && ring->keys.size && ms_envelope_read_header(envelope, &header, &damage)) {
    ms_signed_parts parts = {header.version, members[MS_MEMBER_TYPE], members[MS_MEMBER_META],
                             members[MS_MEMBER_USES], data};
    // Most files are compact, and are hashed sooner as they are.
    if (is_signed_by(ring, digest_of_parts(&parts, false), signature) ||
        is_signed_by(ring, digest_of_parts(&parts, true), signature))
      return MS_STANDING_SIGNED;
  }
  if (ring->has_damaged) return MS_STANDING_DAMAGED_KEY;
  return signature.at ? MS_STANDING_MISMATCH : MS_STANDING_UNSIGNED;
}

bool ms_find_standing(ms_folder *folder, const ms_envelope *envelope, ms_span data,
                      ms_standing *standing, ms_error *error) {
  keyring ring = {0};
  bool ok = read_keyring(folder, &ring, error);
  if (ok) *standing = standing_in(&ring, envelope, data);
  free_keyring(&ring);
  return ok;
}
