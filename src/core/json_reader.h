// Checks JSON text and indexes it as a tape: one node per value or key, in the order of the text.
// With the whole text checked first, a syntax error never meets a half-loaded object.
#ifndef MS_JSON_READER_H
#define MS_JSON_READER_H

#include <stdint.h>

#include "core/buffer.h"
#include "core/error.h"

typedef enum {
  MS_JSON_NULL,
  MS_JSON_FALSE,
  MS_JSON_TRUE,
  MS_JSON_INTEGER, // the three number kinds are those of ms_number_kind
  MS_JSON_REAL,
  MS_JSON_HUGE,
  MS_JSON_STRING,
  MS_JSON_ARRAY,  // followed by its items
  MS_JSON_OBJECT, // followed by key, value, key, value...
} ms_json_kind;

enum {
  MS_JSON_ESCAPED = 1, // a string whose bytes are in `unescaped`, not in the text
  MS_JSON_MARKED = 2,  // an object with a key that starts with '$', once unescaped
  MS_JSON_MIXED = 4,   // unless it is this too, such keys come before all its others
  MS_JSON_FIRST_FREE_FLAG = 8,
};

typedef struct {
  uint32_t offset; // of its first byte in the text
  uint8_t kind;
  uint8_t flags;
  uint16_t notes; // zero, and left for the tape's user
  union {
    int64_t integer;
    double real;
    struct {
      uint32_t size;  // of a string, in bytes once unescaped
      uint32_t start; // of those bytes, in the text or in `unescaped`
    };
    struct {
      uint32_t count; // of items or members
      uint32_t span;  // nodes in this array or object, itself included
    };
  };
} ms_json_node;

typedef struct {
  size_t max_bytes; // texts of 4 GiB or more are refused whatever this says
  size_t max_depth;
  bool relaxed; // admit comments, trailing commas, NaN and Infinity
} ms_json_options;

// Zero it before use. One that has been parsed into may be parsed into again, reusing its memory.
typedef struct {
  const char *text; // what offsets count from: the input, or `transcoded` if that was UTF-16
  size_t size;
  bool needs_relaxing; // it failed on something that the option `relaxed` admits
  ms_buffer nodes;
  ms_buffer marked; // of uint32_t: the position of each object that is MS_JSON_MARKED
  ms_buffer unescaped;
  ms_buffer transcoded;
} ms_json_tape;

// Parses `text[from..size)`; `text[size]` must be readable and zero, as it is in a Lua string.
// With `from` zero, a byte order mark is honoured and nothing but space may follow the value.
// Otherwise the value at `from` is part of a larger text, and what follows it is not looked at.
// `tape->text` is set even on failure, so that `error->offset` can be turned into a place.
bool ms_json_parse(ms_json_tape *tape, const char *text, size_t size, size_t from,
                   const ms_json_options *options, ms_error *error);
void ms_json_tape_free(ms_json_tape *tape);

// Where the bracket is that closes the outermost of the `depth` containers that are open at `at`.
// The text has been parsed and has no comments, and `at` is the start of a key or a value.
size_t ms_json_closer(const char *text, size_t at, size_t depth);

static inline ms_json_node *ms_json_root(const ms_json_tape *tape) {
  return (ms_json_node *)(void *)tape->nodes.data;
}

// The node after `node` and all that it contains.
static inline ms_json_node *ms_json_skip(ms_json_node *node) {
  return node + (node->kind >= MS_JSON_ARRAY ? node->span : 1);
}

// The `node->size` bytes of a string or key, with no terminator.
static inline const char *ms_json_string(const ms_json_tape *tape, const ms_json_node *node) {
  return (node->flags & MS_JSON_ESCAPED ? tape->unescaped.data : tape->text) + node->start;
}

#endif
