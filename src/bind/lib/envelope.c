#include "bind/lib/envelope.h"

#include "bind/lib/host_folder.h"
#include "bind/vm/result.h"
#include "core/json_place.h"
#include "core/opening.h"
#include "core/os/os.h"
#include "core/seal.h"
#include "core/signature.h"
#include "core/utf8.h"

enum { BYTES = 1, REQUEST, HOST_FILES }; // the arguments of each function that takes a file

// All that a call allocates. It is a userdata, so raising cannot leak any of it.
typedef struct {
  ms_envelope envelope;
  bool borrows_envelope;
  ms_envelope_header header;
  ms_json_tape tape;
  ms_json_place place;
  ms_buffer out;
  ms_error error;
} workspace;

static void clear(workspace *work) {
  if (!work->borrows_envelope) ms_envelope_free(&work->envelope);
  ms_json_tape_free(&work->tape);
  ms_json_place_free(&work->place);
  ms_buffer_free(&work->out);
  *work = (workspace){0};
}

static int collect_workspace(lua_State *L) {
  clear(lua_touserdata(L, 1));
  return 0;
}

static workspace *push_workspace(lua_State *L) {
  workspace *work = lua_newuserdata(L, sizeof *work);
  *work = (workspace){0};
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, collect_workspace);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  return work;
}

static void set_count(lua_State *L, const char *name, uint64_t count) {
  msl_pushint64(L, count);
  lua_setfield(L, -2, name);
}

static void set_flag(lua_State *L, const char *name, bool flag) {
  lua_pushboolean(L, flag);
  lua_setfield(L, -2, name);
}

static int push_failure(lua_State *L, workspace *work) {
  msl_failure_from(L, &work->error);
  if (work->envelope.state == MS_ENVELOPE_ABSENT) set_flag(L, "no_envelope", true);
  work->place.text = work->tape.text;
  if (work->error.code == MS_PARSE_ERROR && ms_json_place_seek(&work->place, work->error.offset)) {
    set_count(L, "line", work->place.line);
    set_count(L, "column", work->place.column);
  }
  return 3;
}

// Scans the bytes, then runs `step`, which pushes one result if it succeeds.
static int with_envelope(lua_State *L, bool (*step)(lua_State *, workspace *)) {
  ms_span bytes;
  bytes.at = luaL_checklstring(L, BYTES, &bytes.size);
  luaL_checktype(L, REQUEST, LUA_TTABLE);
  lua_settop(L, HOST_FILES);
  workspace *work = push_workspace(L);
  bool head_only = msl_request_flag(L, REQUEST, "head_only");
  bool ok = ms_envelope_scan(&work->envelope, bytes, head_only, &work->error) && step(L, work);
  int results = ok ? 1 : push_failure(L, work);
  clear(work);
  return results;
}

static size_t max_bytes(lua_State *L) {
  return msl_request_count(L, REQUEST, "max_bytes", MS_DEFAULT_MAX_BYTES);
}

static bool check_syntax(lua_State *L, workspace *work) {
  size_t depth = msl_request_count(L, REQUEST, "max_depth", MS_DEFAULT_MAX_DEPTH);
  if (work->envelope.state != MS_ENVELOPE_ABSENT && depth < SIZE_MAX) depth++; // its own level
  return ms_envelope_check_syntax(&work->envelope, depth, &work->tape, &work->error);
}

static bool is_vouched(const ms_envelope *envelope) {
  return envelope->state == MS_ENVELOPE_INTACT || envelope->state == MS_ENVELOPE_UNREAD;
}

// What the checksum vouches for needs no parsing here. Anything else may hold a syntax error, which
// says more about the damage than a wrong checksum does.
static bool read_header(lua_State *L, workspace *work) {
  const ms_envelope *envelope = &work->envelope;
  if (!is_vouched(envelope) && !check_syntax(L, work)) return false;
  return envelope->state == MS_ENVELOPE_ABSENT ||
         ms_envelope_read_header(envelope, &work->header, &work->error);
}

static bool set_type(lua_State *L, workspace *work, ms_span text) {
  ms_span type = work->envelope.members[MS_MEMBER_TYPE];
  ms_json_options options = {.max_bytes = SIZE_MAX, .max_depth = 1};
  if (!type.at) return true;
  if (!ms_json_parse(&work->tape, text.at, text.size, (size_t)(type.at - text.at), &options,
                     &work->error)) {
    return false;
  }
  const ms_json_node *name = ms_json_root(&work->tape);
  lua_pushlstring(L, ms_json_string(&work->tape, name), name->size);
  lua_setfield(L, -2, "type");
  return true;
}

static void set_text(lua_State *L, const ms_envelope *envelope) {
  if (envelope->text.at == envelope->transcoded.data) {
    lua_pushlstring(L, envelope->text.at, envelope->text.size);
  } else {
    lua_pushvalue(L, BYTES);
  }
  lua_setfield(L, -2, "text");
}

static void set_offset(lua_State *L, const char *name, ms_span text, ms_span member) {
  if (member.at) set_count(L, name, (uint64_t)(member.at - text.at));
}

static void set_string(lua_State *L, const char *name, ms_span text) {
  if (!text.at) return;
  lua_pushlstring(L, text.at, text.size);
  lua_setfield(L, -2, name);
}

// Labels that the key does not open are no failure, since the rest can be told without it.
static bool set_labels(lua_State *L, workspace *work) {
  ms_envelope *envelope = &work->envelope;
  const ms_span *members = envelope->members;
  ms_key key = msl_request_key(L, REQUEST);
  // A damaged salt would have the key stretched for nothing.
  if (!is_vouched(envelope) && msl_request_flag(L, REQUEST, "verifies")) key = (ms_key){0};
  if (!envelope->labels.data && !ms_envelope_unlock(envelope, key, &work->error)) {
    set_flag(L, "locked", true);
    return !ms_is_lack_of_memory(&work->error);
  }
  ms_span text = envelope->labels.data ? ms_span_of(&envelope->labels) : envelope->text;
  envelope->labels.data ? (void)lua_pushlstring(L, text.at, text.size)
                        : (void)lua_getfield(L, -1, "text");
  lua_setfield(L, -2, "labels");
  set_offset(L, "meta_from", text, members[MS_MEMBER_META]);
  set_offset(L, "uses_from", text, members[MS_MEMBER_USES]);
  set_flag(L, "locked", members[MS_MEMBER_WRAPS].at != NULL);
  set_flag(L, "signed", members[MS_MEMBER_SIGNATURE].at != NULL);
  return set_type(L, work, text);
}

static bool describe(lua_State *L, workspace *work) {
  static const char *const states[] = {
      [MS_ENVELOPE_ABSENT] = "plain",    [MS_ENVELOPE_UNSEALED] = "unsealed",
      [MS_ENVELOPE_ALTERED] = "altered", [MS_ENVELOPE_INTACT] = "intact",
      [MS_ENVELOPE_UNREAD] = "unread",
  };
  const ms_envelope *envelope = &work->envelope;
  if (!read_header(L, work)) return false;
  lua_newtable(L);
  lua_pushstring(L, states[envelope->state]);
  lua_setfield(L, -2, "state");
  set_text(L, envelope);
  set_count(L, "version", work->header.version);
  set_flag(L, "compressed", work->header.compressed);
  set_flag(L, "encrypted", work->header.encrypted);
  if (envelope->state == MS_ENVELOPE_ABSENT) return true;
  set_count(L, "format", work->header.format);
  set_string(L, "salt", envelope->members[MS_MEMBER_SALT]);
  set_offset(L, "data_from", envelope->text, envelope->members[MS_MEMBER_DATA]);
  set_count(L, "data_size", envelope->members[MS_MEMBER_DATA].size);
  return set_labels(L, work);
}

static bool unpack(lua_State *L, workspace *work) {
  ms_key key = msl_request_key(L, REQUEST);
  if (!ms_envelope_unpack(&work->envelope, key, max_bytes(L), &work->out, &work->error)) {
    return false;
  }
  msl_push_and_free(L, &work->out);
  return true;
}

static bool reseal(lua_State *L, workspace *work) {
  if (work->envelope.state == MS_ENVELOPE_ABSENT) {
    return check_syntax(L, work) && ms_fail(&work->error, MS_CORRUPT, 0, "it has no envelope");
  }
  if (!read_header(L, work) ||
      !ms_reseal(&work->out, &work->envelope, max_bytes(L), &work->error)) {
    return false;
  }
  msl_push_and_free(L, &work->out);
  return true;
}

static bool find_standing(lua_State *L, workspace *work, ms_standing *standing) {
  ms_envelope *envelope = &work->envelope;
  const char *dir = msl_request_span(L, REQUEST, "dir").at;
  ms_span data = msl_request_span(L, REQUEST, "unpacked");
  if (!data.at) data = envelope->members[MS_MEMBER_DATA];
  if (lua_istable(L, HOST_FILES)) {
    ms_folder *folder = msl_push_host_folder(L, HOST_FILES, dir);
    return ms_find_standing(folder, envelope, data, standing, &work->error);
  }
  ms_os_folder opened;
  if (!ms_os_folder_open(&opened, dir, &work->error)) return false;
  bool ok = ms_find_standing(&opened.folder, envelope, data, standing, &work->error);
  ms_os_folder_close(&opened);
  return ok;
}

static const char *const standings[] = {
    [MS_STANDING_SIGNED] = "signed",           [MS_STANDING_EARLIER] = "earlier",
    [MS_STANDING_UNSIGNED] = "unsigned",       [MS_STANDING_MISMATCH] = "mismatch",
    [MS_STANDING_DAMAGED_KEY] = "damaged key",
};

static bool push_standing(lua_State *L, workspace *work) {
  ms_standing standing = MS_STANDING_UNSIGNED;
  if (!ms_envelope_unlock(&work->envelope, msl_request_key(L, REQUEST), &work->error) ||
      !find_standing(L, work, &standing))
    return false;
  lua_pushstring(L, standings[standing]);
  return true;
}

static int standing_of(lua_State *L) {
  return with_envelope(L, push_standing);
}

// native.opened(opening, request) -> as much as the worker has found, of what the calls above give
static int opened(lua_State *L) {
  enum { OPENING = HOST_FILES };
  const ms_opening *opening = lua_touserdata(L, 1);
  lua_settop(L, REQUEST);
  lua_pushvalue(L, 1);
  lua_newtable(L);
  if (opening->reached < MS_OPENED_FILE) return 1;
  lua_pushlstring(L, opening->file.data, opening->file.size);
  lua_replace(L, BYTES);
  lua_pushvalue(L, BYTES);
  lua_setfield(L, -2, "bytes");
  if (opening->reached < MS_OPENED_ENVELOPE) return 1;
  workspace *work = push_workspace(L);
  work->envelope = opening->envelope;
  work->borrows_envelope = true;
  if (describe(L, work)) lua_setfield(L, OPENING + 1, "envelope");
  lua_settop(L, OPENING + 1);
  if (opening->reached < MS_OPENED_DATA) return 1;
  set_string(L, "unpacked", ms_span_of(&opening->unpacked));
  if (opening->has_standing) lua_pushstring(L, standings[opening->standing]);
  if (opening->has_standing) lua_setfield(L, -2, "standing");
  return 1;
}

static int unwrap_envelope(lua_State *L) {
  ms_span bytes;
  bytes.at = luaL_checklstring(L, BYTES, &bytes.size);
  ms_key key = msl_request_key(L, REQUEST);
  ms_buffer *file = msl_push_buffer(L);
  ms_error error;
  *file = ms_borrow(bytes);
  if (!ms_envelope_unwrap(file, key, &error)) return msl_failure_from(L, &error);
  file->borrowed ? lua_pushvalue(L, BYTES) : msl_push_and_free(L, file);
  return 1;
}

// native.seal_envelope(data, request) -> bytes | failure
static int seal_envelope(lua_State *L) {
  ms_seal_contents contents = {.format = (int)msl_request_count(L, REQUEST, "format", 1),
                               .version = msl_request_count(L, REQUEST, "version", 0),
                               .type = msl_request_span(L, REQUEST, "type"),
                               .meta = msl_request_span(L, REQUEST, "meta"),
                               .uses = msl_request_span(L, REQUEST, "uses"),
                               .key = msl_request_key(L, REQUEST),
                               .salt = msl_request_span(L, REQUEST, "salt"),
                               .compress = msl_request_flag(L, REQUEST, "compress"),
                               .pretty = msl_request_flag(L, REQUEST, "pretty"),
                               .max_bytes = max_bytes(L)};
  contents.data.at = luaL_checklstring(L, BYTES, &contents.data.size);
  ms_buffer *file = msl_push_buffer(L);
  ms_error error;
  if (!ms_seal(file, &contents, &error)) return msl_failure_from(L, &error);
  msl_push_and_free(L, file);
  return 1;
}

static int new_key_cache(lua_State *L) {
  *(ms_key_cache *)lua_newuserdata(L, sizeof(ms_key_cache)) = (ms_key_cache){0};
  return 1;
}

static int describe_envelope(lua_State *L) {
  return with_envelope(L, describe);
}

static int unpack_envelope(lua_State *L) {
  return with_envelope(L, unpack);
}

static int reseal_envelope(lua_State *L) {
  return with_envelope(L, reseal);
}

static int is_utf8(lua_State *L) {
  size_t size = 0;
  const char *bytes = luaL_checklstring(L, 1, &size);
  lua_pushboolean(L, ms_utf8_is_valid(bytes, size));
  return 1;
}

void msl_open_envelope(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"describe_envelope", describe_envelope},
      {"unpack_envelope", unpack_envelope},
      {"reseal_envelope", reseal_envelope},
      {"seal_envelope", seal_envelope},
      {"unwrap_envelope", unwrap_envelope},
      {"standing_of", standing_of},
      {"opened", opened},
      {"key_cache", new_key_cache},
      {"is_utf8", is_utf8},
      {NULL, NULL},
  };
  msl_setfuncs(L, functions);
  set_flag(L, "has_crypto", MOONSTOW_CRYPTO);
}
