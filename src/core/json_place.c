#include "core/json_place.h"

#include <stdlib.h>

#include "core/number.h"
#include "core/scan.h"
#include "core/utf8.h"

enum { LONGEST_KEY = 80, FIRST_SEGMENTS = 12, LAST_SEGMENTS = 20 };

// Offsets, not pointers, since a writer's text may move between two seeks.
typedef struct {
  size_t start, size;
} span;

// An array or object that is open.
typedef struct {
  bool is_array;
  bool in_value;   // an item or a member's value is under way, or is what comes next
  bool has_header; // its first item is {"$list":n}
  size_t index;    // of the current item, from 0
  span key;        // the current key with its quotes; of an array, its first item if a scalar
} level;

struct ms_json_scan {
  size_t counted; // lines and columns are known up to here
  size_t parsed;  // and the levels up to here, which is never inside a string or a comment
  ms_buffer levels;
};

static level *levels_of(const ms_json_place *place, size_t *count) {
  *count = place->scan->levels.size / sizeof(level);
  return (level *)(void *)place->scan->levels.data;
}

static level *innermost(const ms_json_place *place) {
  size_t count = 0;
  level *levels = levels_of(place, &count);
  return count ? &levels[count - 1] : NULL;
}

static bool has_key(const ms_json_place *place, const level *object, const char *quoted) {
  return !object->is_array && object->key.size == strlen(quoted) &&
         memcmp(place->text + object->key.start, quoted, object->key.size) == 0;
}

static void count_lines(ms_json_place *place, size_t offset) {
  const char *text = place->text;
  size_t at = place->scan->counted ? place->scan->counted : ms_utf8_bom_size(text, offset);
  for (; at < offset; at++) {
    if (text[at] != '\n' && text[at] != '\r') {
      place->column += !ms_utf8_is_tail(text[at]);
    } else if (text[at] == '\r' || at == 0 || text[at - 1] != '\r') {
      place->line++;
      place->column = 1;
    }
  }
  place->scan->counted = offset;
}

static const char *skip_comment(const char *at, const char *end) {
  bool is_block = end - at > 1 && at[1] == '*';
  for (const char *last = at + 1; last < end; last++) {
    if (!is_block && (*last == '\n' || *last == '\r')) return last;
    if (is_block && last > at + 2 && last[-1] == '*' && *last == '/') return last + 1;
  }
  return NULL;
}

// NULL if a string or a comment is still open at `end`.
static const char *skip_token(const char *at, const char *end) {
  if (*at == '"') return ms_skip_string(at + 1, end);
  if (*at == '/') return skip_comment(at, end);
  if (!ms_is_bare(*at)) return ms_skip_blanks(at + 1, end);
  while (at < end && ms_is_bare(*at)) at++;
  return at;
}

static void take_scalar(const ms_json_place *place, level *top, span token) {
  if (top->is_array && !top->in_value && top->index == 0) {
    top->key.size += token.size; // the rest of a number that an earlier seek cut in two
  } else if (top->is_array ? top->index == 0 : !top->in_value) {
    top->key = token;
  }
  top->in_value = false;
  bool is_nested = place->scan->levels.size > sizeof *top;
  if (place->markers && is_nested && has_key(place, top, "\"$list\"") && top[-1].index == 0) {
    top[-1].has_header = top[-1].is_array;
  }
}

static void leave_level(const ms_json_place *place) {
  place->scan->levels.size -= sizeof(level);
  level *top = innermost(place);
  if (top) top->in_value = false;
}

static bool take_token(const ms_json_place *place, span token) {
  char first = place->text[token.start];
  if (first == '[' || first == '{') {
    level entered = {.is_array = first == '[', .in_value = first == '['};
    return ms_buffer_append(&place->scan->levels, &entered, sizeof entered);
  }
  level *top = innermost(place);
  if (!top) return true;
  if (first == ']' || first == '}') leave_level(place);
  if (first == '"' || ms_is_bare(first)) take_scalar(place, top, token);
  if (first == ':') top->in_value = true;
  if (first == ',') {
    top->in_value = top->is_array;
    top->index++;
  }
  return true;
}

static bool follow_levels(const ms_json_place *place, size_t offset) {
  for (size_t *at = &place->scan->parsed; *at < offset;) {
    const char *stop = skip_token(place->text + *at, place->text + offset);
    if (!stop) break;
    span token = {*at, (size_t)(stop - place->text) - *at};
    if (!take_token(place, token)) return false;
    *at += token.size;
  }
  return true;
}

static bool put(ms_buffer *path, const char *text) {
  return ms_buffer_append(path, text, strlen(text));
}

static bool put_index(ms_buffer *path, size_t index) {
  char digits[MS_NUMBER_ROOM];
  *ms_format_uint64(digits, index) = '\0';
  return put(path, "[") && put(path, digits) && put(path, "]");
}

// How much of a key to show, ending between characters and outside any escape.
static size_t shown_size(const char *key, size_t size) {
  if (size <= LONGEST_KEY) return size;
  size_t shown = 0;
  while (shown < LONGEST_KEY || (shown < size && ms_utf8_is_tail(key[shown]))) {
    if (key[shown] != '\\')
      shown++;
    else
      shown += key[shown + 1] == 'u' ? strlen("\\u0000") : strlen("\\n");
  }
  return shown < size ? shown : size;
}

static bool is_name(const char *key, size_t size) {
  for (size_t i = 0; i < size; i++) {
    if (!ms_is_word(key[i]) && key[i] != '#') return false;
  }
  return size > 0;
}

static bool put_key(ms_json_place *place, span token) {
  ms_buffer *path = &place->path;
  const char *key = place->text + token.start;
  bool quoted = token.size >= 2 && *key == '"';
  size_t size = quoted ? token.size - 2 : token.size;
  key += quoted;
  if (place->markers && size >= 2 && key[0] == '$' && key[1] == '$') {
    key++;
    size--;
  }
  size_t shown = shown_size(key, size);
  if (quoted && shown == size && is_name(key, size)) {
    return put(path, ".") && ms_buffer_append(path, key, size);
  }
  return put(path, quoted ? "[\"" : "[") && ms_buffer_append(path, key, shown) &&
         put(path, shown < size ? "..." : "") && put(path, quoted ? "\"]" : "]");
}

// True if `at` and the two levels in it lead to the value of a `$pairs` entry with a scalar key.
static bool leads_to_pair(const ms_json_place *place, const level *at, const level *end) {
  return end - at >= 3 && has_key(place, at, "\"$pairs\"") && at[1].is_array && at[2].is_array &&
         at[2].index == 1 && at[2].key.size > 0;
}

static bool is_hidden(const ms_json_place *place, const level *at) {
  if (at->is_array) return at->has_header && at->index == 0;
  return has_key(place, at, "\"$items\"") || has_key(place, at, "\"$value\"") ||
         has_key(place, at, "\"$root\"");
}

// Moves `*at` past the next segment of the path and returns its level, or NULL at the end.
static const level *next_segment(const ms_json_place *place, const level **at, const level *end,
                                 bool *by_key) {
  while (place->markers && *at < end && is_hidden(place, *at)) ++*at;
  if (*at == end) return NULL;
  bool is_pair = place->markers && leads_to_pair(place, *at, end);
  *by_key = is_pair || !(*at)->is_array;
  *at += is_pair ? 3 : 1;
  return *at - 1;
}

static bool put_segments(ms_json_place *place, const level *first, const level *end) {
  bool by_key = false;
  size_t count = 0;
  for (const level *at = first; next_segment(place, &at, end, &by_key);) count++;
  bool ok = true;
  for (size_t i = 0; ok && i < count; i++) {
    const level *segment = next_segment(place, &first, end, &by_key);
    if (i >= FIRST_SEGMENTS && count - i > LAST_SEGMENTS) {
      if (i == FIRST_SEGMENTS) ok = put(&place->path, "[...]");
    } else if (by_key) {
      ok = put_key(place, segment->key);
    } else {
      ok = put_index(&place->path, segment->index + !segment->has_header);
    }
  }
  return ok;
}

static bool write_path(ms_json_place *place) {
  size_t count = 0;
  const level *levels = levels_of(place, &count);
  if (count > 0 && !levels[count - 1].in_value) count--;
  place->path.size = 0;
  if (!put(&place->path, "$")) return false;
  if (count > 0 && !put_segments(place, levels, levels + count)) return false;
  if (!ms_buffer_append(&place->path, "", 1)) return false;
  place->path.size--;
  return true;
}

static void rewind_scan(ms_json_place *place) {
  place->scan->counted = place->scan->levels.size = 0;
  place->scan->parsed = place->from;
  place->line = place->column = 1;
}

bool ms_json_place_seek(ms_json_place *place, size_t offset) {
  if (!place->scan) place->scan = calloc(1, sizeof *place->scan);
  if (!place->scan) return false;
  size_t counted = place->scan->counted;
  if (counted < MS_UTF8_MAX || offset < counted) rewind_scan(place); // a BOM is only known whole
  count_lines(place, offset);
  return follow_levels(place, offset) && write_path(place);
}

void ms_json_place_free(ms_json_place *place) {
  if (place->scan) ms_buffer_free(&place->scan->levels);
  free(place->scan);
  place->scan = NULL;
  ms_buffer_free(&place->path);
}
