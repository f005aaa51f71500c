// Exact conversion between numbers and JSON text, whatever the locale.
#ifndef MS_NUMBER_H
#define MS_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A formatter may scribble on this many bytes, though its text is shorter.
enum { MS_NUMBER_ROOM = 48 };

// Each returns the end of its text, which has no terminator. The floating-point ones take finite
// values, write the fewest digits that read back to the same bits, and always include '.' or 'e'.
char *ms_format_double(char *out, double value);
char *ms_format_float(char *out, float value);
char *ms_format_int64(char *out, int64_t value);
char *ms_format_uint64(char *out, uint64_t value);

typedef enum {
  MS_NUMBER_INTEGER, // digits alone, within int64
  MS_NUMBER_REAL,    // has a fraction or an exponent, or is "-0"; infinite if too large
  MS_NUMBER_HUGE,    // digits alone, outside int64; `real` is the nearest double
} ms_number_kind;

typedef struct {
  ms_number_kind kind;
  union {
    int64_t integer;
    double real;
  };
} ms_number;

// Reads the JSON number at `text`. `end` bounds the readable bytes, and `*end` must be readable
// and no part of a number. Returns the byte after the number, or NULL if it is malformed.
const char *ms_parse_number(const char *text, const char *end, ms_number *number);

// These take text that ms_parse_number accepts.
float ms_parse_float(const char *text, const char *end); // rounded once
// False unless the value is exactly a whole number, such as 100.0 or 1e2, of at most 64 bits.
bool ms_parse_whole(const char *text, const char *end, bool *negative, uint64_t *magnitude);

#endif
