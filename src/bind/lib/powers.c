#include "bind/lib/powers.h"

#include <string.h>

#include "bind/vm/argument.h"
#include "bind/vm/result.h"
#include "core/format/marker.h"
#include "core/opening.h"
#include "core/span.h"

enum { TEXT = 1, FROM, OPENING, TAPE, POWERS, NAMES };

static bool spells_power(const char *at, const char *end) {
  const char *quote = memchr(at, '"', (size_t)(end - at) < 32 ? (size_t)(end - at) : 32);
  ms_marker marker = quote ? ms_marker_named(at, (size_t)(quote - at)) : MS_MARKERS;
  return marker != MS_MARKERS && ms_marker_rules[marker].power != MS_POWER_NONE;
}

// Spares most saves a parse. A marker is spelt either as it is or with a `\u` escape.
static bool may_have_powers(ms_span text) {
  const char *end = text.at + text.size;
  for (const char *at = text.at; (at = memchr(at, '$', (size_t)(end - at))) != NULL; at++) {
    if (spells_power(at, end)) return true;
  }
  for (const char *at = text.at; (at = memchr(at, '\\', (size_t)(end - at))) != NULL; at++) {
    if (at[1] == 'u') return true;
  }
  return false;
}

// Format 2 had `$function` too, with no fields after the site's hash.
static bool is_bare_site(const ms_json_tape *tape, ms_marker marker, const ms_json_node *value) {
  return marker == MS_MARKER_FUNCTION && value->kind == MS_JSON_STRING &&
         !memchr(ms_json_string(tape, value), ':', value->size);
}

static bool has_powers(ms_marker_set markers) {
  for (int marker = 0; marker < MS_MARKERS; marker++) {
    if (markers & MS_MARKER_BIT(marker) && ms_marker_rules[marker].power != MS_POWER_NONE)
      return true;
  }
  return false;
}

// The tape does not tell a key from the item before in a list, so the text has to: by its colon.
static bool is_class(const ms_json_tape *tape, const ms_json_node *object) {
  if (object == ms_json_root(tape) || object[-1].kind != MS_JSON_STRING ||
      object[-1].flags & MS_JSON_ESCAPED)
    return false;
  ms_span key = {ms_json_string(tape, object - 1), object[-1].size};
  const char *after = key.at + key.size + 1;
  return (ms_span_is(key, "$meta") || ms_span_is(key, "class")) &&
         after[strspn(after, " \t\r\n")] == ':';
}

// Returns the latest format among the object's markers.
static int note_markers(lua_State *L, const ms_json_tape *tape, ms_json_node *object) {
  int format = 1;
  for (ms_json_node *key = object + 1; key < ms_json_skip(object); key = ms_json_skip(key + 1)) {
    ms_marker marker = ms_marker_named(ms_json_string(tape, key), key->size);
    if (marker == MS_MARKERS) continue;
    const ms_marker_rule *rule = &ms_marker_rules[marker];
    int needed = is_bare_site(tape, marker, key + 1) ? 2 : rule->format;
    if (needed > format) format = needed;
    if (rule->power == MS_POWER_BY_NAME && key[1].kind == MS_JSON_STRING) {
      lua_pushstring(L, rule->name);
      lua_pushliteral(L, " ");
      lua_pushlstring(L, ms_json_string(tape, key + 1), key[1].size);
      lua_concat(L, 3);
      lua_pushvalue(L, -1);
      bool is_wired = (msl_rawget(L, NAMES), lua_toboolean(L, -1)) || !is_class(tape, object);
      lua_pop(L, 1);
      lua_pushboolean(L, is_wired);
      lua_rawset(L, NAMES);
    } else if (rule->power != MS_POWER_NONE) {
      lua_pushstring(L, rule->name);
      lua_setfield(L, POWERS, "marker");
    }
  }
  return format;
}

typedef struct {
  ms_json_tape tape;
  ms_index index;
  ms_buffer noted; // for each word of the index, a bit for a use as a class and one for any other
} workspace;

static void empty(workspace *own) {
  ms_json_tape_free(&own->tape);
  ms_index_free(&own->index);
  ms_buffer_free(&own->noted);
}

static int free_workspace(lua_State *L) {
  empty(lua_touserdata(L, 1));
  return 0;
}

// Whether the object is just a `$resource` that has been noted in such a place before.
static bool is_repeated(workspace *own, const ms_json_tape *tape, const ms_json_node *object) {
  if (object->count != 1 || ms_marker_at(object + 1) != MS_MARKER_RESOURCE ||
      object[2].kind != MS_JSON_STRING || !object[2].notes)
    return false;
  char *uses = own->noted.data + object[2].notes;
  char before = *uses;
  *uses = (char)(before | 1 << is_class(tape, object));
  return *uses == before;
}

// A text that does not parse has none, since it cannot load.
static int powers_of(lua_State *L) {
  ms_span text;
  text.at = luaL_checklstring(L, TEXT, &text.size);
  size_t from = lua_isnoneornil(L, FROM) ? 0 : msl_to_byte_count(L, FROM);
  lua_settop(L, OPENING);
  const ms_opening *opening = lua_touserdata(L, OPENING);
  bool is_parsed = opening && opening->reached == MS_OPENED_DATA;
  if (is_parsed ? !has_powers(opening->index.markers) : !may_have_powers(text)) return 0;
  workspace *own = msl_push_owner(L, sizeof *own, "moonstow.powers", free_workspace);
  const ms_json_tape *tape = is_parsed ? &opening->tape : &own->tape;
  ms_json_options options = {.max_bytes = SIZE_MAX, .max_depth = SIZE_MAX};
  ms_error error;
  if (!is_parsed && !(ms_json_parse(&own->tape, text.at, text.size, from, &options, &error) &&
                      ms_index_tape(&own->index, &own->tape, &error)))
    return error.code == MS_PARSE_ERROR ? 0 : msl_failure_from(L, &error);
  size_t words = MS_COUNT(ms_word, (is_parsed ? opening->index : own->index).words) + 1;
  if (!ms_buffer_extend(&own->noted, words)) return luaL_error(L, "not enough memory");
  memset(own->noted.data, 0, words);
  lua_newtable(L);
  lua_newtable(L);
  int format = 1;
  for (size_t i = 0; i < MS_COUNT(uint32_t, tape->marked); i++) {
    ms_json_node *object = ms_json_root(tape) + MS_ARRAY(uint32_t, tape->marked)[i];
    int latest = is_repeated(own, tape, object) ? 1 : note_markers(L, tape, object);
    if (latest > format) format = latest;
  }
  empty(own);
  lua_setfield(L, POWERS, "names");
  lua_pushinteger(L, format);
  lua_setfield(L, POWERS, "format");
  return 1;
}

void msl_open_powers(lua_State *L) {
  lua_pushcfunction(L, powers_of);
  lua_setfield(L, -2, "powers_of");
}
